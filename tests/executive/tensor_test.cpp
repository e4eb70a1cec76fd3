#include <catch2/catch.hpp>
#include <random>

#include "executive/tensor/box.h"

using namespace ocelot::tensor;

TEST_CASE("a tensor map is read as the driver of a GPU wrote it") {
  // An im2col map of a 6 x 3 x 4 x 4 x 3 tensor of words.
  const std::array<std::uint32_t, 32> words{0xd4900400, 0x7eff,     0x60141,    4,    0xc, 0x30,
                                            0xc0,       0,          5,          2,    3,   3,
                                            2,          0x3f000000, 0x0be07801, 0x30a};
  const TensorMap map = TensorMap::load(words.data());
  CHECK(map.flaw().empty());
  CHECK(map.get(Field::Address) == 0x7effd4900400);
  CHECK(map.get(Field::IsIm2col) == 1);
  CHECK(map.rank() == 5);
  CHECK(map.type() == ElementType::U32);
  CHECK(map.get(Field::Size, 0) == 6);
  CHECK(map.get(Field::Size, 4) == 3);
  CHECK(map.get(Field::Stride, 3) == 3072);
  CHECK(map.get(Field::Box) == 64);
  CHECK(map.get(Field::Pixels) == 779);
  CHECK(map.lowerCorner(0) == 1);
  CHECK(map.lowerCorner(2) == -2);
  CHECK(map.upperCorner(1) == -1);
  CHECK(map.upperCorner(2) == 2);
}

TEST_CASE("random bytes are refused as a tensor map, or give rows that lie in their box") {
  std::mt19937_64 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 200000; ++trial) {
    std::array<std::uint64_t, 16> bytes;
    for (std::uint64_t& word : bytes) {
      word = random();
      word &= random();
    }
    const TensorMap map = TensorMap::load(bytes.data());
    if (!map.flaw().empty()) continue;
    BoxRequest request{map.rank(), map.get(Field::IsIm2col) != 0, trial % 2 == 0};
    for (std::int32_t& start : request.start)
      start = static_cast<std::int32_t>(random()) >> random() % 32;
    request.start[0] &= ~15;
    if (!objectionTo(map, request).empty()) continue;
    ++accepted;
    BoxWalk walk(map, request);
    bool inside = walk.rowBytes() % kChunkBytes == 0 && walk.rowBytes() <= walk.pitch();
    for (std::uint64_t i = 0; i < std::min<std::uint64_t>(walk.rowCount(), 50); ++i) {
      const Row row = walk.next();
      inside = inside && row.begin <= row.end && row.end <= walk.rowBytes();
    }
    REQUIRE(inside);
  }
  CHECK(accepted > 1000);
}
