#include "ocelot/trace/instruction_events.h"

#include <catch2/catch.hpp>

#include "ocelot/trace/probes.h"
#include "tests/executive/machine.h"

namespace ocelot::test {
namespace {

// The first three instructions of a Machine's kernel come before these.
constexpr std::uint32_t kFirst = 3;

struct Watcher final : Generator {
  explicit Watcher(Events wanted) : wanted(wanted) {}
  Events subscriptions() const override { return wanted; }
  void function(const FunctionEvent& event) override { plan(event); }
  void run(const RunEvent& event) override {
    log += std::to_string(event.lanes) + ':';
    for (const ListedInstruction& listed : event.instructions)
      log += std::string(listed.opcode) + ' ';
  }
  void beforeInstruction(const InstructionEvent& event) override {
    if (event.instruction.index() >= kFirst) log += std::string(event.instruction.opcode()) + ' ';
  }

  Events wanted;
  std::function<void(const FunctionEvent&)> plan;
  std::string log;
};

TEST_CASE("runs cover every instruction that lanes execute") {
  const auto watcher = std::make_shared<Watcher>(Events::Runs);
  Machine({"setp.gt.u32 %p0, %t, 1; @%p0 bra END; @!%p0 add.u32 %r0, %t, 1; neg.s32 %r0, %r0;"
           "END: bar.sync 0;",
           "",
           {1},
           watcher})
      .launch({}, {4});
  CHECK(watcher->log == "15:ld mov mad setp bra 3:add 3:neg 15:bar 15:ret ");
}

TEST_CASE("events show instructions as they were written, and results stay the hardware's") {
  const auto watcher = std::make_shared<Watcher>(Events::Instructions);
  // (1 + 2^-12)^2 - 1 keeps its last bit only if it is fused.
  Machine machine(
      {"ld.global.f32 %f0, [%out]; add.rn.f32 %f0, %f0, 0f3f800800;"
       "mul.f32 %f1, %f0, %f0; add.f32 %f2, %f1, 0fbf800000; st.global.f32 [%out], %f2;"
       "div.full.f32 %f3, %f0, %f2; add.f32 %f3, %f3, %f0;",
       "",
       {1},
       watcher});
  machine.launch({}, {});
  CHECK(watcher->log == "ld add mul add st div add ret ");
  CHECK(machine.words(1)[0] == 0x3a000400);
}

TEST_CASE("a listing describes operands, guards and registers") {
  const auto watcher = std::make_shared<Watcher>(Events::Functions);
  watcher->plan = [&](const FunctionEvent& event) {
    const ListedInstruction& load = event.function.instructions.at(kFirst);
    const auto nameOf = [&](std::uint32_t index) { return event.function.registers[index].name; };
    CHECK(load.modifiers == std::vector<std::string_view>{"global", "v2", "u32"});
    CHECK((load.guard && load.guard->negated && load.guard->name == "%p1"));
    CHECK((load.writes.size() == 2 && nameOf(load.writes[1]) == "%r1"));
    CHECK((load.reads.size() == 1 && nameOf(load.reads[0]) == "%out"));
    CHECK((load.operands[1].kind == ListedOperand::Kind::Address && load.operands[1].value == 8));
    watcher->log = event.function.name;
  };
  Machine({"@!%p1 ld.global.v2.u32 {%r0, %r1}, [%out+8];", "", {1}, watcher}).launch({}, {});
  CHECK(watcher->log == "k");
}

TEST_CASE("a probe sees rows and scalars, and one for followed warps fires only in those") {
  const auto watcher = std::make_shared<Watcher>(Events::Functions);
  watcher->plan = [&](const FunctionEvent& event) {
    event.probes.push_back({.callback = [](const ProbeEvent& at) {
      if (at.warp == 1 && at.block.x == 0) at.follow();
    }});
    const auto show = [&](const ProbeEvent& at) {
      watcher->log += std::to_string(at.registers[0][2]) + ' ' + std::to_string(at.registers[1][2]);
    };
    event.probes.push_back({kFirst + 1, show, event.function.instructions[kFirst + 1].reads, true});
  };
  Machine({"mov.u32 %r1, %ntid.x; add.u32 %r0, %t, %r1;", "", {1}, watcher}).launch({2}, {96});
  CHECK(watcher->log == "34 96");

  watcher->plan = [](const FunctionEvent& event) { event.probes.push_back({1000}); };
  CHECK_THROWS_WITH(Machine({"", "", {1}, watcher}).launch({}, {}), Catch::Contains("probe in k"));
}

}  // namespace
}  // namespace ocelot::test
