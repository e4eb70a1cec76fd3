#include "trace/stream_checker/touches.h"

#include <algorithm>
#include <bit>

namespace ocelot::trace {
namespace {

// Makes one touch for each page, of ranges that come in ascending order.
class TouchBuilder {
 public:
  TouchBuilder(Touches& touches, Use use) : touches_(touches), use_(use) {}

  void add(Address rangeBegin, Address rangeEnd) {
    forEachPage(rangeBegin, rangeEnd, [&](Address page, unsigned begin, unsigned end) {
      if (page != page_) flush();
      if (end - begin == kPageBytes) return touches_.push_back({page, use_, {begin, end}});
      page_ = page;
      for (unsigned word = begin / kWordBits; word * kWordBits < end; ++word) {
        bits_[word] |= bitsOfWord(word, begin, end);
      }
    });
  }

  void flush() {
    if (page_ == 0) return;
    ByteSet bytes(bits_, touches_.empty() ? nullptr : &touches_.back().bytes);
    touches_.push_back({page_, use_, std::move(bytes)});
    page_ = 0;
    bits_ = {};
  }

 private:
  Touches& touches_;
  const Use use_;
  Address page_ = 0;  // That the bits are for.
  PageBits bits_{};
};

}  // namespace

ByteSet::ByteSet(const PageBits& bits, const ByteSet* similar) {
  unsigned first = 0, last = bits.size() - 1;
  while (first < last && bits[first] == 0) ++first;
  while (last > first && bits[last] == 0) --last;
  begin_ = first * kWordBits + std::countr_zero(bits[first]);
  end_ = (last + 1) * kWordBits - std::countl_zero(bits[last]);
  for (unsigned index = first; index <= last; ++index) {
    if (bits[index] == word(index)) continue;
    const bool isSame = similar != nullptr && similar->bits_ && *similar->bits_ == bits;
    bits_ = isSame ? similar->bits_ : std::make_shared<const PageBits>(bits);
    break;
  }
}

std::optional<unsigned> ByteSet::firstInCommon(const ByteSet& other) const {
  const unsigned begin = std::max(begin_, other.begin_), end = std::min(end_, other.end_);
  for (unsigned index = begin / kWordBits; begin < end && index * kWordBits < end; ++index) {
    const std::uint64_t common = word(index) & other.word(index);
    if (common != 0) return index * kWordBits + std::countr_zero(common);
  }
  return std::nullopt;
}

bool ByteSet::contains(const ByteSet& other) const {
  if (other.begin_ < begin_ || other.end_ > end_) return false;
  for (unsigned index = other.firstWord(); bits_ && index <= other.lastWord(); ++index) {
    if ((other.word(index) & ~word(index)) != 0) return false;
  }
  return true;
}

const Site* Touch::siteOf(unsigned offset) const {
  for (const auto& [site, words, bits] : otherSites) {
    if ((words >> (offset / kWordBits) & bits >> (offset % kWordBits) & 1) != 0) return site;
  }
  return firstSite;
}

void addTouches(Touches& touches, const Box& box, Use use) {
  TouchBuilder builder(touches, use);
  forEachRow(box, [&](Address begin, Address end) { builder.add(begin, end); });
  builder.flush();
}

Touches touchesIn(std::vector<Range> ranges, Use use) {
  std::ranges::sort(ranges, {}, &Range::begin);
  Touches touches;
  TouchBuilder builder(touches, use);
  for (const auto& [begin, end] : ranges) builder.add(begin, end);
  builder.flush();
  return touches;
}

}  // namespace ocelot::trace
