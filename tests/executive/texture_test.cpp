#include <atomic>
#include <bit>
#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "executive/emulated/instructions/texture_rows.h"
#include "executive/texture/cube.h"
#include "executive/texture/detail.h"
#include "executive/texture/object_table.h"
#include "executive/texture/reader.h"

using namespace ocelot::texture;

namespace {

Descriptor marked(std::uint32_t mark) {
  return {.image = {.address = mark}, .sampler = {.border = {mark, mark, mark, mark}}};
}

Descriptor randomTexture(std::mt19937& random) {
  const auto below = [&](std::uint32_t limit) -> std::uint32_t { return random() % limit; };
  Descriptor texture;
  Image& image = texture.image;
  image.geometry = static_cast<Geometry>(1 + below(7));
  image.format = {Encoding::Float, 32, 4};
  image.size = {1 + below(9), dimensionsOf(image.geometry) > 1 ? 1 + below(9) : 1,
                image.geometry == Geometry::Volume ? 1 + below(9) : 1};
  image.layers = isLayered(image.geometry) ? 2 : 1;
  if (isCube(image.geometry)) {
    image.size[1] = image.size[0];
    image.layers *= kCubeFaces;
  }
  image.storedLayers = image.layers;
  image.pitch = image.tightPitch(image.size[0]);
  image.levels = 1 + below(3);
  Sampler& sampler = texture.sampler;
  sampler = {.normalized = true, .linear = below(2) == 0, .linearLevels = below(2) == 0};
  sampler.seamless = isCube(image.geometry) && below(2) == 0;
  for (AddressMode& mode : sampler.modes) {
    mode = sampler.seamless ? AddressMode::Clamp : static_cast<AddressMode>(below(3));
  }
  limitDetail(sampler, 0, 0, 9);
  return texture;
}

Descriptor randomSingleLevel(std::mt19937& random) {
  constexpr Format kFormats[] = {{Encoding::Float, 32},
                                 {Encoding::Float, 32},
                                 {Encoding::Float, 32},
                                 {Encoding::Float, 16},
                                 {Encoding::UnsignedNormalized, 8},
                                 {Encoding::UnsignedNormalized, 16},
                                 {Encoding::SignedNormalized, 8},
                                 {Encoding::Signed, 16},
                                 {Encoding::Unsigned, 32},
                                 {Encoding::Srgb, 8}};
  Descriptor texture = randomTexture(random);
  while (isCube(texture.image.geometry)) texture = randomTexture(random);
  Image& image = texture.image;
  if (image.geometry == Geometry::Line && random() % 2 == 0) image.geometry = Geometry::Buffer;
  if (image.geometry == Geometry::Line && random() % 40 == 0)
    image.size[0] = 8000 + random() % 25000;
  image.format = kFormats[random() % std::size(kFormats)];
  image.format.channels = 1 << random() % 3;
  image.pitch = image.tightPitch(image.size[0]);
  image.levels = 1;
  Sampler& sampler = texture.sampler;
  sampler.linearLevels = false;
  sampler.normalized = random() % 2 == 0;
  for (AddressMode& mode : sampler.modes) {
    mode = static_cast<AddressMode>(random() % 4 | (sampler.normalized ? 0 : 1));
  }
  sampler.border = image.format.encodeBorder({0x3f000000, 0x80000000, 0x3e4ccccd, 1});
  return texture;
}

// As floats they have nearby exponents, and some are zeros. Few textures have infinities.
std::vector<std::uint32_t> randomTexels(std::mt19937& random, std::size_t count) {
  constexpr std::uint32_t kLowest[] = {0, 0, 120, 120, 215, 226};
  const std::uint32_t lowest = kLowest[random() % std::size(kLowest)], spread = 1 + random() % 40;
  const std::uint32_t zeroEvery = 1 + random() % 8;
  std::vector<std::uint32_t> words(count);
  for (std::uint32_t& word : words) {
    word = (random() & 0x807fffff) | (lowest + random() % spread) % 256 << 23;
    if (random() % zeroEvery == 0) word &= 0x80000000;
  }
  return words;
}

float randomCoordinate(std::mt19937& random, float extent) {
  switch (random() % 4) {
    case 0: return std::bit_cast<float>(static_cast<std::uint32_t>(random()));
    case 1: return static_cast<float>(random() % 41) / 4 - 3;
    default: return (static_cast<float>(random() % 1000000) / 250000 - 1.5F) * extent;
  }
}

}  // namespace

TEST_CASE("a bias is cut as on an H100, and can be asked for again") {
  const auto [slope, asked, cut] =
      GENERATE(table<std::uint8_t, float, std::int32_t>({{4, 0.3F, 76},
                                                         {6, 0.3F, 76},
                                                         {7, 0.3F, 75},
                                                         {8, -0.3F, -76},
                                                         {6, -0.3F, -77},
                                                         {7, 0, 0},
                                                         {6, 1, 255}}));
  Sampler sampler{.blendSlope = slope};
  limitDetail(sampler, asked, 0, 0);
  CHECK(sampler.bias == cut);
  limitDetail(sampler, requestedBias(sampler), 0, 0);
  CHECK(sampler.bias == cut);
}

TEST_CASE("only the handle of a live object finds a descriptor") {
  ObjectTable table;
  const Handle first = *table.add(marked(1));
  CHECK(table.find(first)->image.address == 1);
  for (const Handle forged : {Handle{0}, first + 1, first + (1 << 20), first + (Handle{1} << 32),
                              Handle{0xfffff}, ~Handle{0}}) {
    CHECK_FALSE(table.find(forged));
    table.remove(forged);
  }
  CHECK(table.find(first));
  table.remove(first);
  table.remove(first);
  unsigned revivals = 0;
  for (int i = 0; i < 5000; ++i) {
    const Handle other = *table.add(marked(2));
    revivals += table.find(first) ? 1 : 0;
    table.remove(other);
  }
  CHECK(revivals == 0);
}

TEST_CASE("a descriptor is found whole or not at all while its slot is reused") {
  ObjectTable table;
  std::atomic<Handle> latest = 0;
  std::atomic<bool> done = false;
  std::thread writer([&] {
    for (std::uint32_t mark = 0; mark < 20000; ++mark) {
      table.remove(latest.exchange(*table.add(marked(mark))));
    }
    done = true;
  });
  unsigned torn = 0;
  while (!done) {
    const auto found = table.find(latest);
    torn += found && found->image.address != found->sampler.border[3] ? 1 : 0;
  }
  writer.join();
  CHECK(torn == 0);
}

TEST_CASE("any request on a uniform texture gives its value, and stays inside it") {
  std::mt19937 random(7);
  const auto anyFloat = [&] {
    return random() % 2 == 0 ? std::bit_cast<float>(static_cast<std::uint32_t>(random()))
                             : static_cast<float>(random() % 33) / 8 - 2;
  };
  const auto anyVector = [&] { return Vector{anyFloat(), anyFloat(), anyFloat()}; };
  constexpr std::uint32_t kValue = 0x3eaaaaab;
  constexpr Texel kTexel{kValue, kValue, kValue, kValue};
  for (int round = 0; round < 300; ++round) {
    const Descriptor texture = randomTexture(random);
    const std::vector words(texture.image.level(texture.image.levels).offset / 4, kValue);
    Reader reader(texture, std::as_bytes(std::span(words)));
    unsigned wrong = 0;
    for (int i = 0; i < 100; ++i) {
      Request request{anyVector(), {7, -8, 7}, static_cast<std::uint32_t>(random() % 4)};
      request.detail =
          detailFromGradients(texture.image, request.point, {anyVector(), anyVector()});
      wrong += reader.sample(request) != kTexel || reader.gather(request, 3) != kTexel ? 1 : 0;
    }
    CAPTURE(round);
    REQUIRE(wrong == 0);
    REQUIRE_FALSE(reader.takeMiss());
  }
}

TEST_CASE("a warp reads at once what its lanes read one by one") {
  using ocelot::kWarpSize;
  std::mt19937 random(11);
  int readAtOnce = 0;
  for (int round = 0; round < 6000; ++round) {
    const Descriptor texture = randomSingleLevel(random);
    const Image& image = texture.image;
    const std::vector<std::uint32_t> words = randomTexels(random, image.level(1).offset / 4);
    std::array<std::array<float, kWarpSize>, 3> points{};
    std::array<std::uint32_t, kWarpSize> numbers{};
    ocelot::emulated::RowRequest request{texture, std::as_bytes(std::span(words))};
    for (unsigned axis = 0; axis < dimensionsOf(image.geometry); ++axis) {
      const float extent = texture.sampler.normalized ? 1 : static_cast<float>(image.size[axis]);
      for (float& coordinate : points[axis]) coordinate = randomCoordinate(random, extent);
      request.point[axis] = points[axis].data();
    }
    for (std::uint32_t& number : numbers) number = random() % 12 - 1;
    if (isLayered(image.geometry)) request.layer = numbers.data();
    if (image.geometry == Geometry::Buffer) request.index = numbers.data();

    ocelot::emulated::TexelRows rows{};
    if (!readRows(request, rows)) continue;
    ++readAtOnce;
    Reader reader(texture, request.bytes);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const Vector point{points[0][lane], points[1][lane], points[2][lane]};
      const Texel alone =
          request.index ? reader.fetch({static_cast<std::int32_t>(numbers[lane])}, 0, std::nullopt)
                        : reader.sample({point, {}, request.layer ? numbers[lane] : 0});
      const Texel together{rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane]};
      if (together == alone) continue;
      CAPTURE(round, lane);
      REQUIRE(together == alone);
    }
  }
  CHECK(readAtOnce > 3000);
}

TEST_CASE("a texel beyond the valid memory is 0, and its address is kept") {
  const Descriptor texture{.image = {.address = 0x1000,
                                     .size = {8, 1, 1},
                                     .geometry = Geometry::Buffer,
                                     .format = {Encoding::Unsigned, 32, 1}}};
  const std::array<std::uint32_t, 2> words{5, 6};
  Reader reader(texture, std::as_bytes(std::span(words)));
  CHECK(reader.fetch({1}, 0, std::nullopt)[0] == 6);
  CHECK_FALSE(reader.takeMiss());
  CHECK(reader.fetch({2}, 0, std::nullopt)[0] == 0);
  CHECK(reader.takeMiss() == 0x1008U);
}

TEST_CASE("a step over a cube's edge reaches the neighbouring face") {
  const auto across = [](FaceTexel from) {
    const FaceTexel to = acrossEdge(from, 8);
    return std::array<std::int64_t, 3>{to.face, to.x, to.y};
  };
  CHECK(across({4, 8, 2}) == std::array<std::int64_t, 3>{0, 0, 2});
  CHECK(across({0, 1, -1}) == std::array<std::int64_t, 3>{2, 7, 6});
}
