#pragma once

#include <cstddef>
#include <cstdint>

namespace ocelot::emulated {

// The 64 bits of an mbarrier object. A copy from before an arrival is that arrival's state token.
// A change that returns false has left the range of a counter, which ends a launch on a GPU.
class Mbarrier {
 public:
  static constexpr std::int32_t kLimit = (1 << 20) - 1;  // Of arrivals, and of bytes.

  static Mbarrier& at(std::byte* place) { return *reinterpret_cast<Mbarrier*>(place); }

  explicit Mbarrier(std::uint32_t count) : pending_(count), expected_(count) { settle(); }

  unsigned parity() const { return parity_; }
  std::uint32_t pending() const { return pending_; }
  std::uint32_t expected() const { return expected_; }
  std::int32_t bytesAwaited() const { return bytes_; }

  [[nodiscard]] bool arrive(std::uint32_t count, bool drops = false) {
    if (count > pending_) return false;
    pending_ -= count;
    if (drops) expected_ -= count;
    settle();
    return true;
  }
  [[nodiscard]] bool expectArrival() {
    if (pending_ == kLimit) return false;
    ++pending_;
    return true;
  }
  // Negative if they have come.
  [[nodiscard]] bool expectBytes(std::int64_t bytes) {
    const std::int64_t total = bytes_ + bytes;
    if (total < -kLimit || total > kLimit) return false;
    bytes_ = total;
    settle();
    return true;
  }

 private:
  void settle() {
    if (pending_ != 0 || bytes_ != 0) return;
    parity_ ^= 1;
    pending_ = expected_;
  }

  std::uint64_t pending_ : 20;
  std::uint64_t expected_ : 20;
  std::int64_t bytes_ : 23 = 0;
  std::uint64_t parity_ : 1 = 0;
};

static_assert(sizeof(Mbarrier) == 8);

}  // namespace ocelot::emulated
