#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "executive/texture/descriptor.h"

namespace ocelot::texture {

using Handle = std::uint64_t;

// The descriptors of all texture and surface objects. Thread-safe, and `find` takes no lock: it
// copies a slot and then checks that the slot has not changed, so any handle is safe at any time.
// As on a GPU a handle has 32 bits, and is never 0.
class ObjectTable {
 public:
  // No two live handles are equal modulo this.
  static constexpr std::uint32_t kSlots = 1 << 20;

  // Nothing if the table is full.
  std::optional<Handle> add(const Descriptor& descriptor);
  // For a table that add() is never used on. False if the handle is impossible, or its slot taken.
  bool place(Handle handle, const Descriptor& descriptor);
  void remove(Handle handle);
  std::vector<std::pair<Handle, Descriptor>> all();
  std::optional<Descriptor> find(Handle handle) const;

 private:
  static constexpr std::uint32_t kChunkSlots = 1024;
  using Words = std::array<std::uint64_t, sizeof(Descriptor) / sizeof(std::uint64_t)>;

  struct Slot {
    // The slot's index, plus kSlots for each earlier use of it; 0 while it is free.
    std::atomic<std::uint64_t> stamp;
    std::array<std::atomic<std::uint64_t>, std::tuple_size_v<Words>> words;
  };
  using Chunk = std::array<Slot, kChunkSlots>;

  Slot* slotOf(Handle handle) const;
  std::optional<std::uint64_t> takeStamp();
  void fill(std::uint64_t stamp, const Descriptor& descriptor);

  std::array<std::atomic<Chunk*>, kSlots / kChunkSlots> chunks_{};
  std::mutex mutex_;
  std::vector<std::unique_ptr<Chunk>> storage_;
  std::deque<std::uint64_t> freedStamps_;
  std::uint32_t firstUnused_ = 1;
};

// All devices of a process share one, as they share their memory.
ObjectTable& objectTable();

}  // namespace ocelot::texture
