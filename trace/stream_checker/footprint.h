#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "trace/stream_checker/touches.h"

namespace ocelot::trace {

// What a running launch has touched so far: a bit for each byte and use, for the pages that it has
// used in that way. All workers add to it at once.
class Footprint {
 public:
  struct Marks {
    struct Claim {
      std::atomic<const Site*> site;
      std::atomic<std::uint64_t> words, bits;
    };

    // Whether any of the bytes is new.
    bool add(unsigned begin, unsigned end) {
      bool isNew = false;
      for (unsigned word = begin / kWordBits; word * kWordBits < end; ++word) {
        const std::uint64_t wanted = bitsOfWord(word, begin, end);
        if ((bytes[word].load(std::memory_order_relaxed) & wanted) == wanted) continue;
        bytes[word].fetch_or(wanted, std::memory_order_relaxed);
        isNew = true;
      }
      return isNew;
    }
    void attribute(unsigned begin, unsigned end, const Site* site);

    std::array<std::atomic<std::uint64_t>, kPageBytes / kWordBits> bytes;
    std::array<Claim, 6> claims;
    Address page;
    Use use;
    Marks* next;
  };

  Footprint() = default;
  Footprint(const Footprint&) = delete;
  ~Footprint() { clear(); }

  Marks* find(Address page, Use use) const {
    const Middle* const middle = root_[indexAt(page, 2)].load(std::memory_order_acquire);
    if (middle == nullptr) return nullptr;
    const Leaf* const leaf = (*middle)[indexAt(page, 1)].load(std::memory_order_acquire);
    return leaf != nullptr ? (*leaf)[indexInLeaf(page, use)].load(std::memory_order_acquire)
                           : nullptr;
  }
  Marks& create(Address page, Use use);

  bool overlaps(const Touch& touch, Use use) const;

  // These two need the workers to have left. The tables stay, for the next launch.
  Touches take();
  void clear();

 private:
  static constexpr unsigned kLevelBits = 12, kFanOut = 1U << kLevelBits;
  using Leaf = std::array<std::atomic<Marks*>, std::size_t{kFanOut} * kUses>;
  using Middle = std::array<std::atomic<Leaf*>, kFanOut>;

  static unsigned indexAt(Address page, unsigned level) {
    return (page / kPageBytes >> (level * kLevelBits)) % kFanOut;
  }
  static unsigned indexInLeaf(Address page, Use use) {
    return static_cast<unsigned>(use) * kFanOut + indexAt(page, 0);
  }
  std::atomic<Marks*>& slotOf(Address page, Use use);
  template <class Table>
  Table& tableAt(std::atomic<Table*>& slot);

  std::array<std::atomic<Middle*>, kFanOut> root_{};
  std::atomic<Marks*> newest_ = nullptr;
  std::mutex mutex_;
  std::vector<std::shared_ptr<void>> tables_;
};

}  // namespace ocelot::trace
