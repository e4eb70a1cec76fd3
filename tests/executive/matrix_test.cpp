// The conformance suite has the H100's bits. This has what a recording cannot show.
#include <catch2/catch.hpp>
#include <random>

#include "executive/matrix/float_products.h"
#include "tests/executive/machine.h"

namespace ocelot::test {
namespace {

using Catch::Contains;
using executive::LaunchStatus;
using matrix::Type;
using std::uint32_t;
using Words = std::vector<uint32_t>;

// Random bits, of which some are held fixed, so that exponents are close or far apart.
class WordSource {
 public:
  explicit WordSource(std::mt19937& random)
      : random_(random), fixed_(random()), mask_(kMasks[random() % kMasks.size()]) {}
  uint32_t operator()() { return random_() % 8 == 0 ? 0 : (random_() & ~mask_) | (fixed_ & mask_); }

 private:
  static constexpr std::array<uint32_t, 4> kMasks{0, 0x60006000, 0x7c007c00, 0xffe0ffe0};
  std::mt19937& random_;
  uint32_t fixed_, mask_;
};

template <bool InHalves>
unsigned differencesFromPlainSum(Type type, std::mt19937& random) {
  using namespace matrix;
  std::array<std::array<Pair, 2 * FloatArithmetic::kMostPairsPerCore>, 2> factors;
  const unsigned perCore = FloatArithmetic::pairsPerCore(type);
  for (auto& pairs : factors) {
    std::array<Word, 2 * kCoreWords> cores;
    std::ranges::generate(cores, WordSource(random));
    FloatArithmetic::unpack({}, type, wordsOf(&cores[0]), false, &pairs[0]);
    FloatArithmetic::unpack({}, type, wordsOf(&cores[kCoreWords]), false, &pairs[perCore]);
  }
  Sums<float> addends;
  std::ranges::generate(addends, [word = WordSource(random)]() mutable {
    return InHalves ? semantics::widen<semantics::kF16>(word()) : std::bit_cast<float>(word());
  });
  const Pair *a = factors[0].data(), *b = factors[1].data();
  const PairRange pairs{0, 2 * perCore};
  const Summation how{isFp8(type) ? kKeptBitsOfFp8 : kKeptBits, InHalves};
  Sums<float> sums = addends;
  BlockSum<InHalves>(a, b, pairs, how.keptBits).addTo(sums);
  unsigned differences = 0;
  for (unsigned i = 0; i < kBlockSums; ++i) {
    const float plain = alignedSum(a, b, pairs, how, i, addends[i]);
    differences += std::bit_cast<Word>(sums[i]) != std::bit_cast<Word>(plain);
  }
  return differences;
}

TEST_CASE("a block of a tensor core's sums equals its elements, summed one at a time") {
  std::mt19937 random(1);
  for (const Type type : {Type::F16, Type::BF16, Type::TF32, Type::E4M3, Type::E5M2}) {
    unsigned differences = 0;
    for (int round = 0; round < 400; ++round) {
      differences += differencesFromPlainSum<false>(type, random);
      if (type == Type::BF16 || type == Type::TF32) continue;
      differences += differencesFromPlainSum<true>(type, random);
    }
    INFO(ptx::nameOf(type));
    CHECK(differences == 0);
  }
}

// Each of 128 threads has a word of `tile` at %r1, and %rd1 describes it. It starts as ones.
const std::string kTile =
    ".shared .align 128 .b32 tile[128]; mov.u32 %r0, tile; mad.lo.u32 %r1, %t, 4, %r0;"
    "st.shared.b32 [%r1], 0x01010101; bar.sync 0;"
    "cvt.u64.u32 %rd0, %r0; shr.u64 %rd1, %rd0, 4; or.b64 %rd1, %rd1, 0x80000;";
const std::string kIssue =
    "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8"
    " {%r4, %r5, %r6, %r7}, %rd1, %rd1, 0; wgmma.commit_group.sync.aligned;";
const std::string kWait = "wgmma.wait_group.sync.aligned 0;";
const std::string kOverwrite = "st.shared.b32 [%r1], 0x02020202;";
const std::string kStore = "st.global.b32 [%mine], %r4;";

Words resultsOf(const std::string& body, const std::string& declarations = {}) {
  Machine machine({body, declarations});
  REQUIRE(machine.launch({1, 1, 1}, {128, 1, 1}).status == LaunchStatus::Success);
  return machine.words(128);
}

TEST_CASE("wgmma reads shared memory until the wait that covers it") {
  const std::string overwrite = "bar.sync 0;" + kOverwrite + "bar.sync 0;";
  CHECK(resultsOf(kTile + kIssue + kWait + overwrite + kStore) == Words(128, 32));
  CHECK(resultsOf(kTile + kIssue + overwrite + kWait + kStore) == Words(128, 128));
  CHECK(resultsOf(kTile + kIssue + "wgmma.wait_group.sync.aligned 1;" + overwrite + kWait +
                  kStore) == Words(128, 128));
}

TEST_CASE("one warp's wait frees the operands of its whole warpgroup") {
  CHECK(resultsOf(kTile + kIssue + kWait + kOverwrite + kStore) == Words(128, 32));
}

TEST_CASE("wgmma works in a function") {
  CHECK(resultsOf(kTile + "call (%r4), product, (%rd1);" + kStore,
                  ".func (.reg .b32 sum) product(.reg .b64 %rd1) { .reg .b32 %r<8>;" + kIssue +
                      kWait + "mov.b32 sum, %r4; }") == Words(128, 32));
}

TEST_CASE("wmma transposes a tile in global memory through generic addresses and strides") {
  const std::string fragment = "{%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}";
  Machine machine(
      {"st.global.b32 [%mine], %t; bar.sync 0; setp.ge.u32 %p0, %t, 32; @%p0 ret;"
       "wmma.load.c.sync.aligned.row.m16n16k16.s32 " +
       fragment + ", [%out], 32;" +
       "wmma.store.d.sync.aligned.col.m16n16k16.global.s32 [%out+2048], " + fragment + ";"});
  REQUIRE(machine.launch({1, 1, 1}, {512, 1, 1}).status == LaunchStatus::Success);
  const Words words = machine.words(768);
  Words expected;
  for (uint32_t i = 0; i < 256; ++i) expected.push_back(i % 16 * 32 + i / 16);
  CHECK(Words(words.begin() + 512, words.end()) == expected);
}

TEST_CASE("a matrix at a bad address is a fault") {
  using enum LaunchStatus;
  const std::string load = "ldmatrix.sync.aligned.m8n8.x1", sums = "{%r4, %r5}";
  const auto [body, status] = GENERATE_COPY(table<std::string, LaunchStatus>({
      {load + ".shared.b16 {%r4}, [%r0+496];", Success},
      {load + ".shared.b16 {%r4}, [%r0+512];", IllegalAddress},
      {load + ".shared.b16 {%r4}, [%r0+8];", MisalignedAddress},
      {load + ".b16 {%r4}, [%out];", IllegalAddress},
      {"stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r0+512], {%t};", IllegalAddress},
      {"wmma.load.c.sync.aligned.row.m8n8k32.shared.s32 " + sums + ", [%r0], 16;", Success},
      {"wmma.load.c.sync.aligned.row.m8n8k32.shared.s32 " + sums + ", [%r0], 20;", IllegalAddress},
      {"wmma.store.d.sync.aligned.row.m8n8k32.s32 [%out], " + sums + ", -64;", IllegalAddress},
      {"add.u64 %rd1, %rd1, 16;" + kIssue + kWait, Success},
      {"add.u64 %rd1, %rd1, 17;" + kIssue + kWait, IllegalAddress},
      {"mov.u64 %rd1, -1;" + kIssue + kWait, IllegalAddress},
  }));
  INFO(body);
  CHECK(Machine({kTile + body}).launch({1, 1, 1}, {128, 1, 1}).status == status);
}

TEST_CASE("matrix forms that an sm_90a device lacks are refused by name") {
  const std::string operands = " {%r0, %r1, %r2, %r3}, {%r4, %r5}, {%r6}, {%r0, %r1, %r2, %r3}";
  const auto [body, reason] = GENERATE_COPY(table<std::string, std::string>({
      {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32" + operands,
       ".kind::f8f6f4 needs a later"},
      {"mma.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32" + operands, ".m16n8k32 and .f16"},
      {"mma.sync.aligned.m16n8k8.col.row.f32.f16.f16.f32" + operands, "must be .row.col"},
      {"mma.sync.aligned.m16n8k8.row.col.rz.f32.f16.f16.f32" + operands, "with .rz"},
      {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32" + operands, "2 elements where 4"},
      {"ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%r0, %r1}, [%r2]", ".m16n16 needs a"},
      {"wmma.load.a.sync.aligned.row.m16n16k8.f16 {%r0}, [%out]", ".m16n16k8 and .f16"},
      {"wgmma.mma_async.sp.sync.aligned.m64n8k64.s32.s8.s8 {%r0, %r1, %r2, %r3}, %rd0, %rd0, %r4,"
       " 1, 0",
       "selector must be below 1"},
  }));
  CHECK_THROWS_WITH(Machine({body + ";"}).launch({1, 1, 1}, {128, 1, 1}), Contains(reason));
}

}  // namespace
}  // namespace ocelot::test
