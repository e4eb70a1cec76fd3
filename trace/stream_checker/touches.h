// Which bytes a piece of work has used, page by page.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ocelot/trace/source_location.h"
#include "ocelot/trace/work_events.h"

namespace ocelot::trace {

enum class Use : std::uint8_t {
  Read,
  Write,
  Atomic,
  // These two are how work that runs at the same time talks, so they conflict with nothing.
  Poll,    // A volatile or atomic load, or a stream's wait for a value.
  Signal,  // A volatile or atomic store, or a stream's write of a value.
};
inline constexpr unsigned kUses = 5;

constexpr bool conflict(Use a, Use b) {
  return a < Use::Poll && b < Use::Poll && (a != b || a == Use::Write);
}

inline constexpr unsigned kPageBytes = 4096, kWordBits = 64;
using PageBits = std::array<std::uint64_t, kPageBytes / kWordBits>;

// The bits of one word that stand for the bytes [begin, end) of a page.
constexpr std::uint64_t bitsOfWord(unsigned word, unsigned begin, unsigned end) {
  const unsigned first = word * kWordBits;
  const std::uint64_t all = ~std::uint64_t{0};
  return (begin > first ? all << (begin - first) : all) &
         (end < first + kWordBits ? all >> (first + kWordBits - end) : all);
}

// Some bytes of a page, at least one. Usually they are one range, which needs no bits.
class ByteSet {
 public:
  ByteSet(unsigned begin, unsigned end) : begin_(begin), end_(end) {}
  // Shares the bits of `similar` if they are the same, as those of strided accesses are.
  explicit ByteSet(const PageBits& bits, const ByteSet* similar = nullptr);

  unsigned first() const { return begin_; }
  bool hasBits() const { return bits_ != nullptr; }
  // Only for the words from that of the first byte to that of the last.
  std::uint64_t word(unsigned index) const {
    return bits_ ? (*bits_)[index] : bitsOfWord(index, begin_, end_);
  }
  unsigned firstWord() const { return begin_ / kWordBits; }
  unsigned lastWord() const { return (end_ - 1) / kWordBits; }

  std::optional<unsigned> firstInCommon(const ByteSet& other) const;
  bool contains(const ByteSet& other) const;

 private:
  unsigned begin_ = 0, end_ = 0;
  std::shared_ptr<const PageBits> bits_;
};

// An instruction, as a finding shows it. It outlives its module.
struct Site {
  std::string kernel;
  std::vector<SourceLocation> locations;
};

// Roughly where in a page an instruction was the first: in these words, at these bits.
struct SiteRange {
  const Site* site;
  std::uint64_t words, bits;
};

struct Touch {
  Address page;
  Use use;
  ByteSet bytes;
  const Site* firstSite = nullptr;  // Null unless a kernel did it.
  std::vector<SiteRange> otherSites;

  const Site* siteOf(unsigned offset) const;
};
using Touches = std::vector<Touch>;

struct Range {
  Address begin, end;
};

void addTouches(Touches& touches, const Box& box, Use use);
Touches touchesIn(std::vector<Range> ranges, Use use);

// Calls `visit(page, begin, end)` for each page of a range of addresses.
template <class Visit>
void forEachPage(Address begin, Address end, const Visit& visit) {
  for (Address page = begin / kPageBytes * kPageBytes; page < end; page += kPageBytes) {
    visit(page, static_cast<unsigned>(begin > page ? begin - page : 0),
          static_cast<unsigned>(end - page < kPageBytes ? end - page : kPageBytes));
  }
}

inline Use useOf(const Operand& operand) {
  return operand.use == OperandUse::Read ? Use::Read : Use::Write;
}

// Calls `visit(begin, end)` for each row, or once if there is no gap between them.
template <class Visit>
void forEachRow(const Box& box, const Visit& visit) {
  if (box.end() - box.address == box.width * box.height * box.depth) {
    return visit(box.address, box.end());
  }
  for (std::uint64_t z = 0; z < box.depth; ++z) {
    for (std::uint64_t y = 0; y < box.height; ++y) visit(box.row(y, z), box.row(y, z) + box.width);
  }
}

}  // namespace ocelot::trace
