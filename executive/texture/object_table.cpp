#include "executive/texture/object_table.h"

#include <bit>

namespace ocelot::texture {
namespace {

Handle handleOf(std::uint64_t stamp) { return static_cast<std::uint32_t>(stamp); }

}  // namespace

ObjectTable& objectTable() {
  static ObjectTable& instance = *new ObjectTable;
  return instance;
}

ObjectTable::Slot* ObjectTable::slotOf(Handle handle) const {
  Chunk* const chunk = chunks_[handle % kSlots / kChunkSlots];
  return chunk != nullptr ? &(*chunk)[handle % kChunkSlots] : nullptr;
}

// Freed slots wait in a queue, so that a handle comes back only after millions of others.
std::optional<std::uint64_t> ObjectTable::takeStamp() {
  const bool exhausted = firstUnused_ == kSlots;
  if (freedStamps_.size() > (exhausted ? 0 : kChunkSlots)) {
    const std::uint64_t stamp = freedStamps_.front() + kSlots;
    freedStamps_.pop_front();
    return stamp;
  }
  if (exhausted) return std::nullopt;
  return firstUnused_++;
}

void ObjectTable::fill(std::uint64_t stamp, const Descriptor& descriptor) {
  if (slotOf(stamp) == nullptr) {
    chunks_[stamp % kSlots / kChunkSlots] = storage_.emplace_back(std::make_unique<Chunk>()).get();
  }
  Slot& slot = *slotOf(stamp);
  const auto words = std::bit_cast<Words>(descriptor);
  for (std::size_t i = 0; i < words.size(); ++i) slot.words[i] = words[i];
  slot.stamp = stamp;
}

std::optional<Handle> ObjectTable::add(const Descriptor& descriptor) {
  const std::lock_guard lock(mutex_);
  const std::optional<std::uint64_t> stamp = takeStamp();
  if (!stamp) return std::nullopt;
  fill(*stamp, descriptor);
  return handleOf(*stamp);
}

bool ObjectTable::place(Handle handle, const Descriptor& descriptor) {
  const std::lock_guard lock(mutex_);
  const Slot* const slot = slotOf(handle);
  if (handle == 0 || handle != handleOf(handle) || (slot != nullptr && slot->stamp != 0)) {
    return false;
  }
  fill(handle, descriptor);
  return true;
}

std::vector<std::pair<Handle, Descriptor>> ObjectTable::all() {
  const std::lock_guard lock(mutex_);
  std::vector<std::pair<Handle, Descriptor>> objects;
  for (const std::unique_ptr<Chunk>& chunk : storage_) {
    for (const Slot& slot : *chunk) {
      const Handle handle = handleOf(slot.stamp);
      if (const auto object = find(handle)) objects.emplace_back(handle, *object);
    }
  }
  return objects;
}

void ObjectTable::remove(Handle handle) {
  const std::lock_guard lock(mutex_);
  if (find(handle)) freedStamps_.push_back(slotOf(handle)->stamp.exchange(0));
}

std::optional<Descriptor> ObjectTable::find(Handle handle) const {
  const Slot* const slot = slotOf(handle);
  const std::uint64_t stamp = slot != nullptr ? slot->stamp.load() : 0;
  if (stamp == 0 || handleOf(stamp) != handle) return std::nullopt;
  Words words;
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = slot->words[i];
  if (slot->stamp != stamp) return std::nullopt;
  return std::bit_cast<Descriptor>(words);
}

}  // namespace ocelot::texture
