// Which bytes of a range of memory are defined.
//
//   defined_  1 bit for each byte
//   tags_     32 bits for 4 bytes, made when an undefined value is first stored: its origin, and
//             below that a bit for each byte that is computed. Without one, a byte is unwritten.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

#include "trace/init_checker/taint.h"

namespace ocelot::trace::init {

// Bytes beyond the size count as defined. If `concurrent`, threads may use it at the same time,
// except for resizing it.
class ShadowBytes {
 public:
  static constexpr OriginId kMostOrigins = 1U << 28;

  // All bytes start unwritten. Untouched state takes no memory.
  explicit ShadowBytes(std::uint64_t size = 0, bool concurrent = false);
  ShadowBytes(const ShadowBytes&) = delete;
  ShadowBytes& operator=(const ShadowBytes&) = delete;
  ~ShadowBytes();

  std::uint64_t size() const { return size_; }
  // The new bytes are defined.
  void grow(std::uint64_t size);

  // A quick test: it may say no although every byte is defined.
  bool isComplete() const { return undefinedCount_.load(std::memory_order_relaxed) == 0; }
  bool isDefined(std::uint64_t begin, std::uint64_t end) const {
    return forEachWord(begin, end, [this](std::uint64_t index, std::uint64_t bits) {
      return undefinedIn(index, bits) == 0;
    });
  }
  void define(std::uint64_t begin, std::uint64_t end) {
    forEachWord(begin, end, [this](std::uint64_t index, std::uint64_t bits) {
      defineIn(index, bits);
      return true;
    });
    if (begin == 0 && end >= size_) undefinedCount_.store(0, std::memory_order_relaxed);
  }
  // Makes the bytes unwritten. It forgets the origins of all the words that they touch.
  void forget(std::uint64_t begin, std::uint64_t end);

  // The same for some of the 64 bytes from 64 * index on, which must exist.
  std::uint64_t undefinedIn(std::uint64_t index, std::uint64_t bytes) const {
    return bytes & ~std::atomic_ref(defined_[index]).load(std::memory_order_relaxed);
  }
  void defineIn(std::uint64_t index, std::uint64_t bytes) {
    const std::uint64_t missing = undefinedIn(index, bytes);
    if (missing == 0) return;
    if (!concurrent_) {
      defined_[index] |= missing;
      const std::uint64_t left = undefinedCount_.load(std::memory_order_relaxed);
      undefinedCount_.store(left - std::popcount(missing), std::memory_order_relaxed);
    } else if (bytes == ~std::uint64_t{0}) {
      std::atomic_ref(defined_[index]).store(bytes, std::memory_order_relaxed);
    } else {
      std::atomic_ref(defined_[index]).fetch_or(missing, std::memory_order_relaxed);
    }
  }

  // A value of at most 8 bytes. If it is unwritten it has no origin.
  Taint load(std::uint64_t offset, unsigned bytes) const;
  // A byte that is copied with only some bits undefined, as bit-fields are, becomes defined.
  void store(std::uint64_t offset, unsigned bytes, const Taint& taint);
  void copy(std::uint64_t to, const ShadowBytes& source, std::uint64_t from, std::uint64_t bytes);
  void forEachComputed(std::uint64_t begin, std::uint64_t end,
                       const std::function<void(OriginId)>& visit) const;

 private:
  template <class Visit>
  bool forEachWord(std::uint64_t begin, std::uint64_t end, Visit visit) const {
    end = std::min(end, size_);
    if (begin >= end) return true;
    const std::uint64_t last = (end - 1) / 64;
    std::uint64_t bits = ~std::uint64_t{0} << begin % 64;
    for (std::uint64_t index = begin / 64; index < last; ++index, bits = ~std::uint64_t{0}) {
      if (!visit(index, bits)) return false;
    }
    return visit(last, bits & ~std::uint64_t{0} >> (63 - (end - 1) % 64));
  }
  void undefineIn(std::uint64_t index, std::uint64_t bytes);
  template <class Visit>
  void forEachPart(std::uint64_t offset, unsigned bytes, Visit visit) const;
  std::uint32_t tagAt(std::uint64_t offset) const;
  void setTag(std::uint64_t offset, std::uint32_t bytes, const Taint& taint);

  std::uint64_t size_;
  std::uint64_t* defined_;
  // Exact unless concurrent, where counting would make the threads share a cache line.
  std::atomic<std::uint64_t> undefinedCount_;
  std::atomic<std::uint32_t*> tags_ = nullptr;
  bool concurrent_;
};

}  // namespace ocelot::trace::init
