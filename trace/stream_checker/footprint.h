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
        // A whole word needs no locked instruction.
        if (~wanted == 0) {
          bytes[word].store(wanted, std::memory_order_relaxed);
        } else {
          bytes[word].fetch_or(wanted, std::memory_order_relaxed);
        }
        isNew = true;
      }
      return isNew;
    }
    void attribute(unsigned begin, unsigned end, const Site* site) {
      if (firstSite.load(std::memory_order_relaxed) != site) claim(begin, end, site);
    }
    void claim(unsigned begin, unsigned end, const Site* site);

    std::array<std::atomic<std::uint64_t>, kPageBytes / kWordBits> bytes;
    std::atomic<const Site*> firstSite;  // It has what no other claims.
    std::array<Claim, 4> claims;
    Address page;
    Use use;
    Marks* next;
  };

  Footprint() = default;
  Footprint(const Footprint&) = delete;
  ~Footprint() { clear(); }

  Marks* find(Address page, Use use) const {
    const Middle* const middle = root_[indexInRoot(page)].load(std::memory_order_acquire);
    if (middle == nullptr) return nullptr;
    const Leaf* const leaf = (*middle)[indexInMiddle(page)].load(std::memory_order_acquire);
    return leaf != nullptr ? (*leaf)[indexInLeaf(page, use)].load(std::memory_order_acquire)
                           : nullptr;
  }
  Marks& create(Address page, Use use);

  bool overlaps(const Touch& touch, Use use) const;

  // These two need the workers to have left. The tables stay, for the next launch.
  Touches take();
  void clear();

 private:
  // Together they span 48 bits of address.
  static constexpr unsigned kInLeaf = 1U << 9, kInMiddle = 1U << 13, kInRoot = 1U << 14;
  using Leaf = std::array<std::atomic<Marks*>, std::size_t{kInLeaf} * kUses>;
  using Middle = std::array<std::atomic<Leaf*>, kInMiddle>;

  static unsigned indexInRoot(Address page) {
    return page / kPageBytes / kInLeaf / kInMiddle % kInRoot;
  }
  static unsigned indexInMiddle(Address page) { return page / kPageBytes / kInLeaf % kInMiddle; }
  static unsigned indexInLeaf(Address page, Use use) {
    return static_cast<unsigned>(use) * kInLeaf + page / kPageBytes % kInLeaf;
  }
  std::atomic<Marks*>& slotOf(Address page, Use use);
  template <class Table>
  Table& tableAt(std::atomic<Table*>& slot);

  std::array<std::atomic<Middle*>, kInRoot> root_{};
  std::atomic<Marks*> newest_ = nullptr;
  std::mutex mutex_;
  std::vector<std::shared_ptr<void>> tables_;
};

}  // namespace ocelot::trace
