#include <catch2/catch.hpp>
#include <random>

#include "trace/init_checker/local_shadow.h"
#include "trace/init_checker/propagation.h"

namespace ocelot::trace::init {
namespace {

using std::uint32_t;
using std::uint64_t;

TEST_CASE("the state of memory agrees with a plain array of it") {
  enum State : std::uint8_t { Defined, Unwritten, Computed };
  constexpr unsigned kSize = 301;
  std::mt19937 random(1);
  for (unsigned round = 0; round < 200; ++round) {
    const bool concurrent = round % 2 == 0, hasResults = round % 4 < 2;
    std::array<ShadowBytes, 2> shadows{ShadowBytes(kSize, concurrent),
                                       ShadowBytes(kSize, concurrent)};
    std::array<std::vector<State>, 2> plain{std::vector(kSize, Unwritten),
                                            std::vector(kSize, Unwritten)};
    for (unsigned step = 0; step < 30; ++step) {
      const unsigned side = random() % 2, to = random() % kSize, from = random() % kSize;
      const unsigned count = random() % (kSize - std::max(to, from)) + 1;
      if (const unsigned action = random() % 3; action == 0) {
        shadows[side].define(to, to + count);
        std::fill_n(&plain[side][to], count, Defined);
      } else if (action == 1) {
        shadows[side].copy(to, shadows[1 - side], from, count);
        std::copy_n(&plain[1 - side][from], count, &plain[side][to]);
      } else if (hasResults) {
        shadows[side].store(to, 1, {1, 7, true});
        plain[side][to] = Computed;
      }
    }
    for (unsigned side = 0; side < 2; ++side) {
      for (unsigned at = 0; at < kSize; ++at) {
        const Taint taint = shadows[side].load(at, 1);
        // A copy may take a computed byte's unwritten neighbours for computed too.
        if (bool{taint} != (plain[side][at] != Defined) ||
            (plain[side][at] == Computed && (!taint.computed || taint.origin != 7))) {
          FAIL("round " << round << ", byte " << at);
        }
      }
      CHECK(shadows[side].isDefined(0, kSize) ==
            (std::ranges::count(plain[side], Defined) == kSize));
    }
  }
}

TEST_CASE("each lane has its own state of local memory") {
  LocalShadow local;
  local.enterFrame(kWholeWarp, 0, 40, 64);
  local.define(0x8000'0021, 20, 4);
  CHECK(local.isDefined(0x8000'0021, 20, 4));
  CHECK_FALSE(local.isDefined(0x2, 20, 4));
  CHECK_FALSE(local.isDefined(0x1, 16, 8));
  CHECK_FALSE(local.bytes().load(LocalShadow::placeOf(31, 20), 4));
  CHECK(local.isDefined(kWholeWarp, 48, 16));
  local.enterFrame(0x1, 16, 32, 32);
  CHECK_FALSE(local.isDefined(0x1, 20, 4));
  CHECK(local.isDefined(0x20, 20, 4));
}

struct Operation {
  const char* name;
  Rule rule;
  std::uint8_t mode;
  bool isSigned;
  uint32_t (*apply)(uint32_t, uint32_t, uint32_t);
  unsigned dataOperands;  // The others only steer.
};

constexpr Operation kOperations[] = {
    {"and", Rule::Logic, 0xc0, false, [](auto a, auto b, auto) { return a & b; }, 2},
    {"or", Rule::Logic, 0xfc, false, [](auto a, auto b, auto) { return a | b; }, 2},
    {"lop3", Rule::Logic, 0xca, false, [](auto a, auto b, auto c) { return (a & b) | (~a & c); },
     3},
    {"shl", Rule::ShiftLeft, 0, false, [](auto a, auto b, auto) { return b < 32 ? a << b : 0; }, 1},
    {"shr.u32", Rule::ShiftRight, 0, false,
     [](auto a, auto b, auto) { return b < 32 ? a >> b : 0; }, 1},
    {"shr.s32", Rule::ShiftRight, 0, true,
     [](auto a, auto b, auto) -> uint32_t { return static_cast<int>(a) >> std::min(b, 31U); }, 1},
    {"shf.l.wrap", Rule::FunnelLeft, 0, false,
     [](auto a, auto b, auto c) -> uint32_t { return (uint64_t{b} << 32 | a) << c % 32 >> 32; }, 2},
    {"shf.r.clamp", Rule::FunnelRight, 1, false,
     [](auto a, auto b, auto c) -> uint32_t { return (uint64_t{b} << 32 | a) >> std::min(c, 32U); },
     2},
    {"selp", Rule::Select, 0, false, [](auto a, auto b, auto c) { return c % 2 != 0 ? a : b; }, 2},
    {"setp.eq", Rule::Compare, 0, false, [](auto a, auto b, auto) { return a == b ? ~0U : 0; }, 2},
    {"setp.lt.u32", Rule::Compare, 1, false, [](auto a, auto b, auto) { return a < b ? ~0U : 0; },
     2},
    {"setp.gt.s32", Rule::Compare, 2, true,
     [](auto a, auto b, auto) { return static_cast<int>(a) > static_cast<int>(b) ? ~0U : 0; }, 2},
};

TEST_CASE("exactly those bits of a result are undefined that undefined bits can change") {
  std::mt19937 random(2);
  for (const Operation& operation : kOperations) {
    const Step step{operation.rule, operation.mode, 32, 32, operation.isSigned};
    for (unsigned round = 0; round < 500; ++round) {
      Operands in;
      for (unsigned i = 0; i < 3; ++i)
        in[i].value = i < operation.dataOperands && round % 2 == 0 ? random() : random() % 40;
      std::array<std::pair<unsigned, uint32_t>, 4> undefined;
      for (auto& [operand, bit] : undefined) {
        operand = random() % operation.dataOperands;
        bit = 1U << random() % 32;
        in[operand].taint.bits |= bit;
      }
      uint32_t varying = 0;
      for (unsigned choice = 0; choice < 16; ++choice) {
        Operands other = in;
        for (unsigned i = 0; i < 4; ++i)
          other[undefined[i].first].value ^= (choice >> i & 1) * undefined[i].second;
        varying |= operation.apply(in[0].value, in[1].value, in[2].value) ^
                   operation.apply(other[0].value, other[1].value, other[2].value);
      }
      if (static_cast<uint32_t>(propagate(step, in, 0).bits) != varying)
        FAIL(operation.name << ", round " << round);
    }
  }
  SUCCEED();
}

}  // namespace
}  // namespace ocelot::trace::init
