#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <span>
#include <vector>

#include "executive/recording/range_set.h"

namespace ocelot::executive {

// Copies of parts of a buffer, each taken when it was first asked for.
class SavedBytes {
 public:
  void save(MemoryRange range, const std::byte* buffer) {
    ranges_.forEachGap(range, [&](MemoryRange gap) {
      copies_[gap.offset] = {bytes_.size(), gap.size};
      bytes_.insert(bytes_.end(), buffer + gap.offset, buffer + gap.end());
    });
    ranges_.add(range);
  }

  // `to` stands for the range. What was not saved is left as it is.
  void restore(MemoryRange range, std::byte* to) const {
    auto copy = copies_.upper_bound(range.offset);
    if (copy != copies_.begin()) --copy;
    for (; copy != copies_.end() && copy->first < range.end(); ++copy) {
      const auto& [offset, place] = *copy;
      const std::uint64_t begin = std::max(offset, range.offset);
      const std::uint64_t end = std::min(offset + place.size, range.end());
      if (begin >= end) continue;
      std::memcpy(to + (begin - range.offset), &bytes_[place.offset + begin - offset], end - begin);
    }
  }

  const RangeSet& ranges() const { return ranges_; }
  std::uint64_t size() const { return bytes_.size(); }

 private:
  RangeSet ranges_;
  std::map<std::uint64_t, MemoryRange> copies_;  // Their places in `bytes_`, by offset.
  std::vector<std::byte> bytes_;
};

}  // namespace ocelot::executive
