#include <catch2/catch.hpp>
#include <cfenv>
#include <functional>

#include "ocelot/trace/access_events.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/instruction_events.h"
#include "ocelot/trace/sync_fault_events.h"
#include "ocelot/trace/synchronization_events.h"
#include "tests/executive/machine.h"

namespace ocelot::test {
namespace {

using Catch::Contains;
using executive::LaunchStatus;
using std::uint32_t;
using Words = std::vector<uint32_t>;

struct Case {
  const char* name;
  std::string body;
  uint32_t (*expected)(uint32_t thread);
  std::string declarations;
};

const std::string kStore = " st.global.u32 [%mine], %r0;";

const std::vector<Case> kCases{
    {"a counter is read after lanes leave its loop at different times",
     "mov.u32 %r0, 0; L: add.u32 %r0, %r0, 1; setp.le.u32 %p0, %r0, %t; @%p0 bra L;" + kStore,
     [](uint32_t t) { return t + 1; }},
    {"lanes reconverge after a loop whose blocks are out of order",
     "mov.u32 %r1, 0; bra HEAD; END: activemask.b32 %r0;" + kStore +
         "ret; BODY: add.u32 %r1, %r1, 1; HEAD: setp.lt.u32 %p0, %r1, %t; @%p0 bra BODY; bra END;",
     [](uint32_t) { return ~0U; }},
    {"a cycle with two entries",
     "mov.u32 %r0, 0; and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 1; @%p0 bra B;"
     "A: add.u32 %r0, %r0, 3; B: add.u32 %r0, %r0, 4; setp.lt.u32 %p1, %r0, 20; @%p1 bra A;" +
         kStore,
     [](uint32_t t) { return t % 2 == 0 ? 21U : 25U; }},
    {"a copy keeps the value of the trip before",
     "mov.u32 %r1, 0; L: add.u32 %r2, %r1, %t; setp.eq.u32 %p0, %r1, 3; @%p0 bra END;"
     "mov.u32 %r0, %r2; add.u32 %r1, %r1, 1; bra L; END:" +
         kStore,
     [](uint32_t t) { return t + 2; }},
    {"an address keeps the index that it was made from",
     "mov.u32 %r1, %t; mul.wide.u32 %rd0, %r1, 4; add.u64 %rd1, %out, %rd0; add.u32 %r1, %r1, 7;"
     "st.global.u32 [%rd1], %r1;",
     [](uint32_t t) { return t + 7; }},
    {"negative indices",
     "sub.s32 %r0, %t, 40; mul.wide.s32 %rd0, %r0, 4; add.u64 %rd1, %out, %rd0;"
     "st.global.u32 [%rd1+160], %r0;",
     [](uint32_t t) { return t - 40; }},
    {"tiles of eight lanes read and write rows, and read one word each",
     ".shared .align 4 .b32 s[256]; shr.u32 %r1, %t, 3; and.b32 %r2, %t, 7; mov.u32 %r3, s;"
     "mad.lo.u32 %r4, %r1, 64, %r3; mad.lo.u32 %r5, %r2, 4, %r4; st.shared.u32 [%r5], %t; bar.sync "
     "0;"
     "ld.shared.u32 %r6, [%r4+8]; ld.shared.u32 %r7, [%r5]; mad.lo.u32 %r0, %r6, 100, %r7;" +
         kStore,
     [](uint32_t t) { return (t / 8 * 8 + 2) * 100 + t; }},
    {"arrays indexed by a register",
     "and.b32 %r1, %t, 3; ld.const.u32 %r2, c[%r1+1]; .local .u32 a[4]; st.local.u32 a[%r1], %r2;"
     "ld.local.u32 %r0, a[%r1];" +
         kStore,
     [](uint32_t t) { return t % 4 * 10 + 10; }, ".const .u32 c[5] = {0, 10, 20, 30, 40};"},
    {"an indexed branch",
     "T: .branchtargets A, B, C; rem.u32 %r1, %t, 3; brx.idx %r1, T;"
     "A: mov.u32 %r0, 5; bra END; B: mov.u32 %r0, 6; bra END; C: mov.u32 %r0, 9; END:" +
         kStore,
     [](uint32_t t) { return std::array{5U, 6U, 9U}[t % 3]; }},
    {"recursion through register parameters", "call (%r0), sum, (%t);" + kStore,
     [](uint32_t t) { return t * (t + 1) / 2; },
     ".func (.reg .b32 r) sum(.reg .b32 n) { .reg .pred p; .reg .b32 m; mov.u32 r, 0;"
     "setp.eq.u32 p, n, 0; @p ret; sub.u32 m, n, 1; call (r), sum, (m); add.u32 r, r, n; ret; }"},
    {"room from alloca is aligned for any word, and outlasts a call's result",
     "alloca.u64 %rd0, 8, 0; st.local.v2.u32 [%rd0], {%t, %t};"
     "{ .param .b32 got; call (got), seven; ld.param.b32 %r1, [got]; }"
     "ld.local.u32 %r2, [%rd0]; add.u32 %r0, %r1, %r2;" +
         kStore,
     [](uint32_t t) { return t + 7; }, ".func (.param .b32 r) seven() { st.param.b32 [r], 7; }"},
    {"room from alloca is given back while other lanes wait",
     "mov.u32 %r0, 0; setp.ne.u32 %p0, %t, 3; @%p0 bra END;"
     "L: stacksave.u32 %r1; alloca.u64 %rd0, 65536; st.local.u32 [%rd0+65532], 2;"
     "ld.local.u32 %r2, [%rd0+65532]; add.u32 %r0, %r0, %r2; stackrestore.u32 %r1;"
     "setp.lt.u32 %p1, %r0, 100; @%p1 bra L; END:" +
         kStore,
     [](uint32_t t) { return t == 3 ? 100U : 0U; }},
    {"lanes keep their room from alloca when others give theirs back",
     "stacksave.u32 %r1; alloca.u64 %rd0, 64; st.local.u32 [%rd0], %t; mov.u32 %r0, 0;"
     "setp.lt.u32 %p0, %t, 9; @%p0 stackrestore.u32 %r1; alloca.u64 %rd1, 64;"
     "st.local.u32 [%rd1], 99; @%p0 stackrestore.u32 %r1; @!%p0 ld.local.u32 %r0, [%rd0];" +
         kStore,
     [](uint32_t t) { return t < 9 ? 0 : t; }},
    {"each call starts with no room from alloca",
     "mov.u32 %r0, 0; L: call (%r0), next, (%r0); setp.lt.u32 %p0, %r0, 50; @%p0 bra L;" + kStore,
     [](uint32_t) { return 50U; },
     ".func (.reg .b32 r) next(.reg .b32 n) { .reg .b64 a; alloca.u64 a, 65536; add.u32 r, n, 1; "
     "}"},
    {"lanes call different functions through one pointer",
     "mov.u64 %rd0, twice; mov.u64 %rd1, next; setp.lt.u32 %p0, %t, 11; selp.b64 %rd2, %rd0, %rd1, "
     "%p0;"
     "P: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (%r0), %rd2, (%t), P;" +
         kStore,
     [](uint32_t t) { return t < 11 ? 2 * t : t + 1; },
     ".func (.reg .b32 r) twice(.reg .b32 n) { add.u32 r, n, n; }"
     ".func (.reg .b32 r) next(.reg .b32 n) { add.u32 r, n, 1; }"
     ".func (.reg .b32 r) neverCalled(.reg .b32 n) { nonsense.b32 r, n; }"},
    {"a shuffle joins lanes in two calls of a function",
     "and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra EVEN; call (%r0), swap, (%t); bra END;"
     "EVEN: add.u32 %r2, %t, 100; call (%r0), swap, (%r2); END:" +
         kStore,
     [](uint32_t t) { return (t ^ 1) + t % 2 * 100; },
     ".func (.reg .b32 r) swap(.reg .b32 n) { shfl.sync.bfly.b32 r, n, 1, 31, -1; }"},
    {"lanes that take a lock in turn keep their own loop counters",
     "mov.u32 %r1, 0; mov.u32 %r0, 0; AGAIN: atom.global.cas.b32 %r2, [%out+1024], 0, 1;"
     "setp.ne.u32 %p0, %r2, 0; @%p0 bra AGAIN; add.u32 %r1, %r1, 1; mad.lo.u32 %r0, %r1, %t, %r0;"
     "atom.global.exch.b32 %r2, [%out+1024], 0; setp.lt.u32 %p1, %r1, 3; @%p1 bra AGAIN;" +
         kStore,
     [](uint32_t t) { return 6 * t; }},
    {"a plain load in a loop sees another lane's store in the end",
     "setp.eq.u32 %p0, %t, 31; @%p0 bra SET; setp.lt.u32 %p2, %t, 31; @!%p2 bra SET;"
     "SPIN: ld.global.u32 %r0, [%out+1024]; setp.eq.u32 %p1, %r0, 0; @%p1 bra SPIN; bra END;"
     "SET: mov.u32 %r0, 8; setp.eq.u32 %p3, %t, 31; @%p3 st.global.u32 [%out+1024], %r0; END:" +
         kStore,
     [](uint32_t) { return 8U; }},
    {"each thread has its own local array",
     ".local .align 4 .b32 a[40]; mov.u64 %rd0, a; and.b32 %r1, %t, 31; mad.wide.u32 %rd1, %r1, 4, "
     "%rd0;"
     "st.local.u32 [a+12], 77; st.local.u32 [%rd1], %t; cvta.local.u64 %rd2, %rd0; ld.u32 %r0, "
     "[%rd2+12];" +
         kStore,
     [](uint32_t t) { return t % 32 == 3 ? t : 77; }},
    {"generic pointers that differ by lane reach each thread's own local array",
     ".local .align 16 .b32 a[16]; cvta.local.u64 %rd0, a; rem.u32 %r1, %t, 7;"
     "mad.wide.u32 %rd1, %r1, 8, %rd0; st.v2.u32 [%rd1+8], {%r1, %t}; ld.u32 %r0, [%rd1+12];"
     "setp.gt.u32 %p0, %t, 40; @%p0 ld.u8 %r0, [%rd1+8];" +
         kStore,
     [](uint32_t t) { return t > 40 ? t % 7 : t; }},
    {"one generic pointer for all lanes reaches shared memory",
     ".shared .b32 s[2]; cvta.shared.u64 %rd0, s; st.u16 [%rd0+6], 9; bar.sync 0;"
     "ld.shared.u16 %r0, [s+6];" +
         kStore,
     [](uint32_t) { return 9U; }},
    {"some lanes read one element, and the others keep what they had",
     "st.global.u32 [%out+1024], 0x8807; bar.sync 0; mov.u32 %r0, %t; rem.u32 %r1, %t, 3;"
     "cvt.u64.u32 %rd0, %r1; xor.b64 %rd1, %out, %rd0; setp.eq.u32 %p0, %r1, 1;"
     "@%p0 ld.global.u8 %r0, [%rd1+1024];" +
         kStore,
     [](uint32_t t) { return t % 3 == 1 ? 0x88 : t; }},
    {"one generic load reaches shared and global memory",
     ".shared .b32 s; st.shared.u32 [s], 5; st.global.u32 [%out+1024], 6; bar.sync 0; "
     "cvta.shared.u64 %rd0, s;"
     "add.u64 %rd1, %out, 1024; setp.lt.u32 %p0, %t, 9; selp.b64 %rd2, %rd0, %rd1, %p0; ld.u32 "
     "%r0, [%rd2];" +
         kStore,
     [](uint32_t t) { return t < 9 ? 5U : 6U; }},
};

struct Failure {
  std::string body;
  LaunchStatus status;
  const char* words;
  std::string declarations;
};

const std::vector<Failure> kFailures{
    {"st.global.u32 [%mine+16380], 1;", LaunchStatus::IllegalAddress,
     "invalid global write of 4 bytes"},
    {"mul.lo.u32 %r0, %t, 0x40000000; mad.wide.u32 %rd0, %r0, 4, %out; ld.global.u32 %r1, [%rd0];",
     LaunchStatus::IllegalAddress, "thread (1,0,0)"},
    {"ld.global.u32 %r0, [%mine+2];", LaunchStatus::MisalignedAddress, "misaligned global read"},
    {"mad.lo.u32 %r0, %t, 4, 100000; st.shared.u32 [%r0], 1;", LaunchStatus::IllegalAddress,
     "shared write"},
    {"mad.lo.u32 %r0, %t, 4, 100000; st.local.u32 [%r0], 1;", LaunchStatus::IllegalAddress,
     "local write"},
    {".local .align 4 .b32 a[4]; cvta.local.u64 %rd0, a; mad.wide.u32 %rd1, %t, 4, %rd0;"
     "st.u32 [%rd1], 1;",
     LaunchStatus::IllegalAddress, "local write"},
    {".local .align 4 .b32 a[64]; cvta.local.u64 %rd0, a; mad.wide.u32 %rd1, %t, 2, %rd0;"
     "st.u32 [%rd1], 1;",
     LaunchStatus::MisalignedAddress, "misaligned local write"},
    {".local .align 4 .b32 a[4]; cvta.local.u64 %rd0, a; st.u32 [%rd0+16], 1;",
     LaunchStatus::IllegalAddress, "local write"},
    {"call f;", LaunchStatus::StackOverflow, "stack overflow", ".func f() { call f; }"},
    {"P: .callprototype _ (); call %out, P;", LaunchStatus::IllegalAddress,
     "pointer to no function"},
    {"trap;", LaunchStatus::Failure, "`trap;` in k at line"},
    {"bar.sync 1, 96;", LaunchStatus::Failure, "deadlock"},
    {"setp.lt.u32 %p0, %t, 4; @%p0 bar.warp.sync -1; bar.sync 0;", LaunchStatus::Failure,
     "deadlock"},
};

struct Recorder final : Generator {
  explicit Recorder(Events wanted) : wanted(wanted) {}
  Events subscriptions() const override { return wanted; }
  void blockBegins(const BlockEvent& event) override {
    log += "block" + std::to_string(event.block.x) + " ";
  }
  void afterInstruction(const InstructionEvent& event) override {
    for (const RegisterValues& written : event.registers) {
      if (written.name == "%r0") log += "%r0=" + std::to_string(written.values[3]) + " ";
    }
  }
  void access(const AccessEvent& event) override {
    if (event.space == MemorySpace::Global) log += "access" + std::to_string(event.lanes) + " ";
  }
  void branch(const BranchEvent& event) override {
    log += "taken" + std::to_string(event.taken) + " ";
  }
  void barrier(const BarrierEvent& event) override {
    log += "warp" + std::to_string(event.warp) + " ";
  }
  void fault(const FaultEvent& event) override {
    log += "fault" + std::to_string(event.lanes) + " ";
  }

  Events wanted;
  std::string log;
};

TEST_CASE("control flow, calls and memory give each thread its value") {
  for (const Case& test : kCases) {
    for (const bool watched : {false, true}) {
      INFO(test.name << (watched ? ", watched" : ""));
      const auto all =
          std::make_shared<Recorder>(Events::Instructions | Events::Accesses | Events::Faults);
      if (watched && std::string_view(test.name).starts_with("a plain load")) continue;
      Machine machine({test.body, test.declarations, {1}, watched ? all : nullptr});
      const executive::LaunchResult result = machine.launch({}, {64});
      INFO(result.message);
      REQUIRE(result.status == LaunchStatus::Success);
      Words expected;
      for (uint32_t thread = 0; thread < 64; ++thread) expected.push_back(test.expected(thread));
      CHECK(machine.words(64) == expected);
    }
  }
}

TEST_CASE("a failing kernel gives its status and one line, and the next launch works") {
  for (const Failure& test : kFailures) {
    INFO(test.body);
    Machine machine({"mov.u32 %r9, %nctaid.x; setp.eq.u32 %p9, %r9, 2; @%p9 bra FINE;" + test.body +
                         "FINE: bar.sync 1; st.global.u32 [%mine], 3;",
                     test.declarations});
    const executive::LaunchResult result = machine.launch({}, {64});
    CHECK(result.status == test.status);
    CHECK_THAT(result.message, Contains(test.words) && !Contains("\n"));
    CHECK(machine.launch({2}, {64}).status == LaunchStatus::Success);
    CHECK(machine.words(64) == Words(64, 3));
  }
}

TEST_CASE("what cannot run is refused by name") {
  const auto refusal = [](const char* body, const char* declarations = "") {
    Machine({body, declarations}).launch({}, {});
  };
  CHECK_THROWS_WITH(refusal("tcgen05.fence::before_thread_sync;"), Contains("tcgen05"));
  CHECK_THROWS_WITH(refusal("ld.global.v8.f32 {%f0,%f0,%f0,%f0,%f0,%f0,%f0,%f0}, [%out];"),
                    Contains("16 bytes"));
  CHECK_THROWS_WITH(refusal("redux.sync.min.abs.u32 %r0, %t, -1;"), Contains(".abs"));
  CHECK_THROWS_WITH(refusal("add.u32 %r0, %p0, 1;"), Contains("predicate"));
  CHECK_THROWS_WITH(refusal("call lost;", ".extern .func lost();"),
                    Contains("lost is not defined"));
}

TEST_CASE("no part of an operand is dropped in silence") {
  const auto [body, words] = GENERATE(table<const char*, const char*>({
      {"add.s32 %r0, -%r1, %r2;", "cannot be negated"},
      {"mov.u32 %r0, -%tid.x;", "cannot be negated"},
      {"vadd.s32.s32.s32 %r0, -%r1, %r2;", "cannot be negated"},
      {"add.s32 %r0, %r1.b1, %r2;", "selector .b1"},
      {"vmad.s32.s32.s32 %r0, %r1, %r2, %r3.h1;", "selector .h1"},
      {"vmad.s32.s32.s32 %r0.b0, %r1, %r2, %r3;", "selector .b0"},
      {"add.s32 %r0.h0, %r1, %r2;", "selector .h0"},
      {"add.s32 %r0+4, %r1, %r2;", "result must be a register"},
      {"setp.eq.u32 !%p0, %r1, %r2;", "result must be a register"},
      {"ld.global.u32 %r0, [%out, {%r1}];", "takes no coordinates"},
      {"shfl.sync.idx.b32 %r0, %t, 0, 31;", "too few operands"},
      {"alloca.u64 %rd0, 8, 24;", "power of two"},
  }));
  CHECK_THROWS_WITH(Machine({body}).launch({}, {}), Contains(words));
}

struct WaitLister final : Generator {
  Events subscriptions() const override { return Events::SyncFaults; }
  void deadlock(const DeadlockEvent& event) override {
    for (const Wait& wait : event.waits) waits.emplace_back(wait.kind, wait.stack.at(0)->opcode());
  }

  std::vector<std::pair<Wait::Kind, std::string>> waits;
};

TEST_CASE("a warp that never ends is placed at an instruction of its own loop") {
  const auto [body, opcode] = GENERATE(table<std::string, std::string>({
      // The time slices of one of these two end at the jump back.
      {"L: activemask.b32 %r1; bra L;", "activemask"},
      {"activemask.b32 %r2; L: activemask.b32 %r1; bra L;", "activemask"},
      {".shared .b32 s; L: st.relaxed.cluster.shared.u32 [s], %t; nanosleep.u32 1; bra L;", "st"},
  }));
  INFO(body);
  const auto lister = std::make_shared<WaitLister>();
  const std::string around = "setp.eq.u64 %p0, %out, 0; @%p0 bra END;" + body + "END: trap;";
  CHECK(Machine({around, "", {1}, lister}).launch({}, {32}).deadlocked);
  CHECK(lister->waits == std::vector{std::pair(Wait::Kind::Loop, opcode)});
}

TEST_CASE("a cooperative launch says so if memory has no room for its barrier") {
  const executive::Hooks hooks;
  executive::DeviceMemory memory(hooks);
  const auto device = executive::makeEmulatedDevice(memory, hooks, {1});
  executive::Module module(
      {{"test.ptx", ".version 9.0\n.target sm_90\n.address_size 64\n.entry k() {}"}}, memory);
  executive::Launch launch{module.findKernel("k")};
  launch.cooperative = true;
  device->prepare(*launch.kernel);

  const Address all = memory.allocate({memory.capacity() - memory.used()}).value();
  CHECK_THAT(device->run(launch).message, Contains("no room"));
  memory.release(all);
  CHECK(device->run(launch).status == LaunchStatus::Success);
}

TEST_CASE("blocks that wait for later ones finish, with any number of workers") {
  // Block i waits until the counter says that all blocks after it have been.
  const std::string body =
      "mov.u32 %r0, %ctaid.x; sub.u32 %r1, 99, %r0; WAIT: ld.volatile.global.u32 %r2, [%out];"
      "setp.ne.u32 %p0, %r2, %r1; @%p0 bra WAIT; add.u32 %r2, %r2, 1; st.volatile.global.u32 "
      "[%out], %r2;";
  for (const unsigned workers : {1, 2, 5}) {
    Machine machine({body, "", {workers}});
    CHECK(machine.launch({100}, {}).status == LaunchStatus::Success);
    CHECK(machine.words(1) == Words{100});
  }
}

TEST_CASE("a block that waits with plain loads and a barrier lets later blocks start") {
  Machine machine(
      {"mov.u32 %r0, %ctaid.x; setp.eq.u32 %p0, %r0, 3; @%p0 st.global.u32 [%out], 1;"
       "WAIT: bar.sync 0; ld.global.u32 %r1, [%out]; setp.eq.u32 %p1, %r1, 0; @%p1 bra WAIT;"
       "red.global.add.u32 [%out+4], 1;"});
  CHECK(machine.launch({4}, {32}).status == LaunchStatus::Success);
  CHECK(machine.words(2) == Words{1, 128});
}

TEST_CASE("a constant that the prologue and the body both need outlives the first block") {
  Machine machine(
      {"mov.u32 %r1, %ctaid.x; mad.lo.u32 %r2, %r1, 32, %t; mul.hi.u32 %r3, %t, 0x80000000;"
       "mul.hi.u32 %r4, %r2, 0x80000000; add.u32 %r0, %r3, %r4; bar.sync 0; add.u32 %r0, %r0, "
       "%r2;" +
       kStore});
  machine.launch({2}, {32});
  CHECK(machine.words(8)[6] == 3 + 19 + 38);
}

TEST_CASE("a seed repeats its order of warps, and another seed gives another") {
  const auto order = [](std::uint64_t seed) {
    Machine machine({"atom.global.add.u32 %r0, [%out+8192], 1;" + kStore, "", {1, seed}});
    machine.launch({}, {1024});
    return machine.words(1024);
  };
  CHECK(order(7) == order(7));
  CHECK(order(7) != order(8));
  CHECK(order(0)[1023] == 1023);
}

TEST_CASE("the application's rounding mode neither reaches a kernel nor is changed by it") {
  Machine machine(
      {"add.rz.ftz.f32 %f1, 0f3f800000, 0f33c00000; st.global.f32 [%out+4], %f1;"
       "add.rn.f32 %f0, 0f3f800000, 0f33000000; st.global.f32 [%out], %f0;"});
  std::fesetround(FE_UPWARD);
  machine.launch({}, {});
  volatile float tiny = 0x1p-30F;
  const volatile float sum = 1 + tiny;
  std::fesetround(FE_TONEAREST);
  CHECK(sum > 1);
  CHECK(machine.words(2) == Words{0x3f800000, 0x3f800000});
}

TEST_CASE("a generator hears of the classes that it subscribes to") {
  const auto logOf = [](Events events) {
    const auto recorder = std::make_shared<Recorder>(events);
    Machine(
        {"add.u32 %r0, %t, 10; setp.gt.u32 %p0, %t, 1; @%p0 bra END;" + kStore + "END: bar.sync 0;",
         "",
         {1},
         recorder})
        .launch({2}, {4});
    return recorder->log;
  };
  CHECK(logOf(Events::Blocks) == "block0 block1 ");
  CHECK(logOf(Events::Instructions) == "%r0=13 %r0=13 ");
  CHECK(logOf(Events::Branches | Events::Accesses | Events::Barriers) ==
        "taken12 access3 warp0 taken12 access3 warp0 ");
}

TEST_CASE("with a generator for faults, a bad load gives 0 and the launch goes on") {
  const auto recorder = std::make_shared<Recorder>(Events::Faults);
  Machine machine(
      {"st.global.u32 [%out+16380], 9; ld.global.u32 %r0, [%mine+16380]; add.u32 %r0, %r0, 1;" +
           kStore,
       "",
       {1},
       recorder});
  CHECK(machine.launch({}, {3}).status == LaunchStatus::IllegalAddress);
  CHECK(recorder->log == "fault6 ");
  CHECK(machine.words(3) == Words{10, 1, 1});
}

TEST_CASE(
    "device memory keeps its allocations apart, and reuses addresses only when they run out") {
  const executive::Hooks hooks;
  executive::DeviceMemory memory(hooks);
  const Address first = memory.allocate({100}).value(), second = memory.allocate({100}).value();
  CHECK(second - first >= 16 << 20);
  CHECK(memory.resolve(first + 96, 4) != nullptr);
  CHECK(memory.resolve(first + 97, 4) == nullptr);
  CHECK_FALSE(memory.release(first + 4));
  CHECK(memory.release(first));
  CHECK(memory.atOrBefore(first + 8)->freed);
  CHECK_FALSE(memory.allocate({memory.capacity()}));

  bool wrapped = false;
  for (Address last = second; !wrapped;) {
    const Address address = memory.allocate({std::uint64_t{1} << 28}).value();
    REQUIRE(address > second);
    wrapped = address < std::exchange(last, address);
    memory.release(address);
  }
  CHECK(memory.used() == 100);
}

}  // namespace
}  // namespace ocelot::test
