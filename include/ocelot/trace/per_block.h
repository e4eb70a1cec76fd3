#pragma once

#include <array>
#include <atomic>
#include <memory>

namespace ocelot {

// A generator's state for each running block, found by BlockEvent::slot without a lock. A later
// block gets the same object as it was left, so reset it in blockBegins: after a launch has failed
// there may have been no blockEnds.
template <class T>
class PerBlock {
 public:
  PerBlock() = default;
  PerBlock(const PerBlock&) = delete;
  PerBlock& operator=(const PerBlock&) = delete;
  ~PerBlock() {
    for (const std::atomic<Row*>& row : rows_) delete row.load();
  }

  T& operator[](unsigned slot) {
    const Row* const row = rows_[slot / kRowLength].load(std::memory_order_acquire);
    T* const state = row != nullptr ? (*row)[slot % kRowLength].get() : nullptr;
    return state != nullptr ? *state : make(slot);
  }

 private:
  static constexpr unsigned kRowLength = 2048;
  using Row = std::array<std::unique_ptr<T>, kRowLength>;

  [[gnu::noinline]] T& make(unsigned slot) {
    std::atomic<Row*>& row = rows_.at(slot / kRowLength);
    if (row.load() == nullptr) {
      Row* none = nullptr;
      Row* const fresh = new Row();
      if (!row.compare_exchange_strong(none, fresh)) delete fresh;
    }
    return *((*row.load())[slot % kRowLength] = std::make_unique<T>());
  }

  std::array<std::atomic<Row*>, kRowLength> rows_{};
};

}  // namespace ocelot
