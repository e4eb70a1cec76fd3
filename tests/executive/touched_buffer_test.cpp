#include "executive/recording/touched_buffer.h"

#include <catch2/catch.hpp>
#include <random>

using namespace ocelot;
using namespace ocelot::executive;

namespace {

// Keeps each byte that it is given, or -1.
struct Copies final : LaunchRecording {
  explicit Copies(std::size_t size) : first(size, -1), last(size, -1) {}

  void keep(const MemoryPiece& piece, std::vector<int>& copy) {
    std::size_t next = 0;
    for (const MemoryRange& range : piece.ranges) {
      for (std::uint64_t at = range.offset; at < range.end(); ++at) {
        overlaps = overlaps || copy.at(at) != -1;
        copy[at] = std::to_integer<int>(piece.bytes[next++]);
      }
    }
  }
  void before(const MemoryPiece& piece) override { keep(piece, first); }
  void after(const MemoryPiece& piece) override { keep(piece, last); }
  void finish(std::vector<BufferInfo>, LaunchOutcome) override {}

  std::vector<int> first, last;
  bool overlaps = false;
};

}  // namespace

TEST_CASE("whatever a launch may touch is recorded as it was before and after") {
  std::mt19937 random(GENERATE(range(1U, 25U)));
  const std::size_t size = 1 + random() % (random() % 4 == 0 ? 5000 : 200000);
  std::vector<std::byte> memory(size);
  for (std::size_t at = 0; at < size; ++at) memory[at] = static_cast<std::byte>(at % 251);
  Copies copies(size);
  const auto kind = random() % 2 == 0 ? AllocationKind::Device : AllocationKind::Managed;
  TouchedBuffer buffer({1, size, kind}, memory.data(), copies);

  std::vector<std::uint64_t> written;
  for (unsigned count = 1U << random() % 12; count > 0; --count) {
    const std::uint64_t offset = random() % size;
    const MemoryRange range{offset, std::min<std::uint64_t>(1 + random() % 128, size - offset)};
    const auto [window, writable] = buffer.touch(range, {AccessKind::Write}, false);
    written.push_back(writable ? window.offset + random() % window.size : offset);
    memory[written.back()] = std::byte{255};
  }
  buffer.finish(true);

  CHECK_FALSE(copies.overlaps);
  CHECK_FALSE(buffer.changedByHost());
  CHECK(std::ranges::all_of(written, [&](std::uint64_t at) { return copies.last[at] == 255; }));
  std::size_t wrong = 0;
  for (std::size_t at = 0; at < size; ++at) {
    const bool recorded = copies.first[at] != -1;
    wrong += copies.first[at] != (recorded ? static_cast<int>(at % 251) : -1);
    wrong += copies.last[at] != (recorded ? std::to_integer<int>(memory[at]) : -1);
  }
  CHECK(wrong == 0);
}

TEST_CASE("many slow accesses make whole chunks of a few places, but not of scattered ones") {
  constexpr std::uint64_t kChunk = 64 << 10, kAccesses = 1000;
  const std::uint64_t chunks = GENERATE(2, 20);
  const std::vector<std::byte> memory(chunks * kChunk);
  Copies copies(memory.size());
  TouchedBuffer buffer({1, memory.size(), AllocationKind::Device}, memory.data(), copies);
  for (std::uint64_t access = 0; access < kAccesses; ++access) {
    buffer.countSlowAccess();
    buffer.touch({access % chunks * kChunk, 4}, {AccessKind::Read}, false);
  }
  buffer.finish(true);
  const std::uint64_t recorded = std::ranges::count(copies.first, 0);
  CHECK(recorded == chunks * (chunks == 2 ? kChunk : 32));
}

TEST_CASE("the host's writes are left out, and noticed where the launch reads them") {
  const std::uint64_t changed = GENERATE(4, 8);
  std::vector<std::byte> memory(64);
  Copies copies(memory.size());
  TouchedBuffer buffer({1, memory.size(), AllocationKind::Pinned}, memory.data(), copies);
  buffer.touch({0, 4}, {AccessKind::Write}, true);
  buffer.touch({4, 4}, {AccessKind::Read}, true);
  memory[0] = memory[changed] = std::byte{1};
  buffer.finish(true);
  CHECK(buffer.changedByHost() == (changed == 4));
  CHECK(copies.last[0] == 1);
  CHECK(copies.last[changed] == 0);
}
