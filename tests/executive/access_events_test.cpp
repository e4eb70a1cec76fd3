#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "executive/launch.h"
#include "ocelot/trace/access_events.h"
#include "ocelot/trace/synchronization_events.h"
#include "tests/executive/machine.h"

namespace ocelot::test {
namespace {

// Offsets are from the start of the kernel's buffer or of its shared variable.
struct Listener final : Generator {
  explicit Listener(Events wanted) : wanted(wanted) {}
  Events subscriptions() const override { return Events::Accesses | Events::Synchronization; }
  Events subscriptionsFor(std::string_view) const override { return wanted; }

  void access(const AccessEvent& event) override {
    log += fmt::format("{}{} {}+{}", "rwa"[static_cast<int>(event.kind)],
                       "*=>"[static_cast<int>(event.pattern)], event.begin % 1024,
                       event.end - event.begin);
    if (event.stored) {
      log += fmt::format(" {}->{}", static_cast<int>(event.contents[0]),
                         static_cast<int>(event.stored.at(std::countr_zero(event.lanes), 0)));
    }
    const AccessSemantics& semantics = event.semantics;
    if (semantics.order != MemoryOrder::Weak) log += describe(semantics.order, semantics.scope);
    if (semantics.completion != Completion::Immediate) log += " later";
    log += semantics.polls ? " polls; " : "; ";
  }
  void observed(const AccessEvent&) override { log += "observed; "; }
  void fence(const FenceEvent& event) override {
    log += "fence" + describe(event.order, event.scope) + "; ";
  }
  void meeting(const MeetingEvent& event) override {
    log += fmt::format("{} {:x}; ", event.ordersMemory ? "sync" : "meet", event.lanes);
  }
  void mbarrier(const MbarrierEvent& event) override {
    log += fmt::format("{} {:x}; ", "IACP"[static_cast<int>(event.action)], event.lanes);
  }
  void mbarrierPhase(const MbarrierPhaseEvent&) override { log += "phase; "; }

  static std::string describe(MemoryOrder order, Scope scope) {
    constexpr std::array kOrders{"weak", "relaxed", "acquire", "release", "acq_rel", "sc"};
    constexpr std::array kScopes{"cta", "cluster", "gpu", "sys"};
    return fmt::format(" {}.{}", kOrders[static_cast<int>(order)],
                       kScopes[static_cast<int>(scope)]);
  }

  Events wanted;
  std::string log;
};

TEST_CASE("an access event has its pattern, range and place in the memory model") {
  constexpr Events kAll = Events::GlobalAccesses | Events::SharedAccesses | Events::Synchronization;
  const std::string load = "ld.global.u32 %r0, [%mine+8];";
  const struct {
    std::string body, expected;
    Events events = kAll;
  } cases[] = {
      {load, "r> 8+32; "},
      {load, "", Events::SharedAccesses},
      {load, "", Events::None},
      {"ld.global.v2.u32 {%r0, %r1}, [%out+16];", "r= 16+8; "},
      {"ld.global.u16 %r0, [%mine];", "r* 0+30; "},
      {"setp.ne.u32 %p0, %t, 3; @%p0 ld.global.u32 %r0, [%mine];", "r* 0+32; "},
      {"mad.wide.s32 %rd0, %t, -4, %out; ld.u32 %r0, [%rd0+40];", "r* 12+32; "},
      {"st.global.u32 [%mine], 5; st.global.u8 [%out], 6;", "w> 0+32 0->5; w= 0+1 5->6; "},
      {"cvta.shared.u64 %rd0, s; atom.or.b32 %r0, [%rd0+4], 1;", "a= 4+4 relaxed.gpu; observed; "},
      {"L: ld.acquire.sys.global.u32 %r0, [%out]; setp.ne.u32 %p0, %r0, 0; @%p0 bra L;",
       "r= 0+4 acquire.sys polls; observed; "},
      {"cp.async.ca.shared.global [s+8], [%out+4], 4;", "r= 4+4 later; w= 8+4 later; "},
      {"membar.gl; fence.acq_rel.cta; fence.proxy.async;", "fence sc.gpu; fence acq_rel.cta; "},
      {"bar.warp.sync -1; vote.sync.any.pred %p0, %p1, -1;", "sync ff; meet ff; "},
      {"mbarrier.init.shared.b64 [s], 4; mbarrier.arrive.shared.b64 %rd0, [s];",
       "I ff; A f; phase; A f0; phase; ", Events::Synchronization},
  };
  for (const auto& test : cases) {
    INFO(test.body);
    const auto listener = std::make_shared<Listener>(test.events);
    Machine machine({test.body, ".shared .align 16 .b8 s[64];", {1}, listener});
    REQUIRE(machine.launch({}, {8}).status == executive::LaunchStatus::Success);
    CHECK(listener->log == test.expected);
  }
}

}  // namespace
}  // namespace ocelot::test
