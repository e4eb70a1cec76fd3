#include "executive/llvm/codegen/reaches.h"

#include <algorithm>
#include <cstddef>

#include "executive/llvm/context.h"

namespace ocelot::jit {
namespace {

// Far enough to hide the memory's latency. Blocks of two dimensions walk along more rows at once
// than the CPU's prefetcher follows.
constexpr std::int64_t kPrefetchedRowsAhead = 8;
// Past what the other lanes of the warp will read, if each has the next piece of an array.
constexpr std::int64_t kBytesAheadOfALane = 4096;
constexpr std::int64_t kCacheLine = 64;

Ir windowField(const Scope& scope, const Reach& reach, std::size_t offset, Type type) {
  return (scope.windows + static_cast<std::int64_t>(reach.window * sizeof(Window) + offset))
      .load(type, 8);
}

Ir windowCount(const Scope& scope, const Reach& reach, unsigned bits) {
  return windowField(scope, reach, offsetof(Window, count), scope.builder.integer(64))
      .resized(bits);
}

Ir windowBytes(const Scope& scope, const Reach& reach) {
  return windowField(scope, reach, offsetof(Window, bytes), scope.builder.pointer());
}

// An offset from the window's start, as wide as the address.
Ir offsetInWindow(const Scope& scope, const Reach& reach, Ir address) {
  return address - (windowField(scope, reach, offsetof(Window, begin), address.type()) - reach.low);
}

class Checker {
 public:
  Checker(const Scope& scope, Values& values, const Segment& segment, const Reach& reach)
      : scope_(scope),
        b_(scope.builder),
        values_(values),
        segment_(segment),
        reach_(reach),
        missed_(b_.label()) {}

  Reached check() {
    const Reached reached = scope_.lane                                   ? oneLane()
                            : reach_.pattern != Reach::Pattern::Scattered ? regular()
                                                                          : scattered();
    const Label goingOn = b_.here();
    b_.moveTo(missed_);
    if (!reach_.movesWindow) {
      b_.jump(scope_.fallback);
    } else if (scope_.lane) {
      scope_.lane->missedWindow.store(b_.word(reach_.window));
      scope_.lane->missedAddress.store(sample_().resized(64));
      b_.jump(scope_.start);
    } else {
      moveWindow(scope_, b_.word(reach_.window), sample_().resized(64));
    }
    b_.moveTo(goingOn);
    return reached;
  }

 private:
  Ir offsetOf(Ir address) const { return offsetInWindow(scope_, reach_, address); }
  Ir count(unsigned bits) const { return windowCount(scope_, reach_, bits); }
  Ir bytes() const { return windowBytes(scope_, reach_); }

  void require(Ir condition) { b_.require(condition, missed_); }
  void requireInside(Ir offset) { require(offset.compare(LLVMIntULT, count(offset.bits()))); }
  void requireAligned(Ir offset) {
    if (reach_.bytes > 1) b_.require((offset & (reach_.bytes - 1)).isZero(), scope_.fallback);
  }

  Reached regular() {
    const unsigned span = segment_.nodes[reach_.address].shape.span;
    const std::int64_t stride = reach_.pattern == Reach::Pattern::Consecutive ? reach_.bytes : 0;
    std::array<Ir, kOctets> addresses;
    for (unsigned octet = 0; octet < kOctets; ++octet)
      addresses[octet] = values_.base(reach_.address, octet);
    sample_ = [=, this] { return addresses[0] + reach_.low; };
    Reached reached;
    Ir start, offsets = addresses[0].like(0);
    for (unsigned octet = 0; octet < kOctets; ++octet) {
      if (octet * kOctet % span == 0) {
        const Ir offset = offsetOf(addresses[octet]);
        if (reach_.checksWholeSpan) {
          requireInside(offset);
        } else {
          requireActiveInside(offset, stride);
        }
        offsets = offsets | offset;
        start = bytes() + offset.resized(64, !reach_.checksWholeSpan);
        if (reach_.space == Space::Global) prefetchAfter(start, span * stride);
      }
      reached.pointers[octet] = start + (octet * kOctet % span) * stride;
    }
    requireAligned(offsets);
    return reached;
  }

  void requireActiveInside(Ir offset, std::int64_t stride) {
    const Label closer = b_.label(), inside = b_.label();
    const Ir last = offset.resized(64) + (kWarpSize - 1) * stride;
    b_.require(last.compare(LLVMIntULT, count(64)), closer);
    b_.jump(inside);
    b_.moveTo(closer);
    for (const Ir lane : {scope_.active.lowestBit(), scope_.active.highestBit()})
      requireInside(offset + lane * stride);
    b_.jump(inside);
    b_.moveTo(inside);
  }

  void prefetchAfter(Ir start, std::int64_t length) {
    for (std::int64_t line = 0; line < length; line += kCacheLine)
      b_.prefetch(start + (kPrefetchedRowsAhead * std::max(length, kCacheLine) + line));
  }

  Reached scattered() {
    const bool isIndexed = reach_.index != kNone;
    std::array<Ir, kOctets> terms;
    for (unsigned i = 0; i < kOctets; ++i)
      terms[i] = values_.octet(isIndexed ? reach_.index : reach_.address, i);
    const Ir base = isIndexed ? values_.base(reach_.address) : Ir{};
    sample_ = [=, this] {
      const Ir term = Spilled(b_, terms)[scope_.active.lowestBit()];
      return (base ? base + (term.resized(64) << reach_.shift) : term) + reach_.low;
    };
    const IndexRange range = isIndexed ? indexRangeOf(scope_, reach_, base) : IndexRange{};
    Reached reached;
    Ir farthest, flaws = b_.word(0).splat(kOctet);
    for (unsigned i = 0; i < kOctets; ++i) {
      const Ir active = values_.activeLanes(i);
      const Ir wide = isIndexed ? terms[i] - range.lowest
                                : terms[i] + offsetOf(b_.constant(terms[i].bits(), 0));
      if (wide.bits() == 64) flaws = flaws | ((wide >> 32).resized(32) & active);
      const Ir distances = wide.resized(32) & active;
      farthest = i == 0 ? distances : farthest.atLeast(distances);
      reached.offsets[i] = isIndexed ? (distances << reach_.shift) + range.offset : distances;
      if (!isIndexed || hasNarrowSteps()) flaws = flaws | (reached.offsets[i] & (reach_.bytes - 1));
    }
    const Ir beyond = farthest.compare(LLVMIntUGE, isIndexed ? range.count : count(32));
    require((beyond | flaws.isSet()).resized(32, true).signBits().isZero());
    return placed(reached);
  }

  bool hasNarrowSteps() const { return 1U << reach_.shift < reach_.bytes; }

  // Local offsets are a thread's own. The accesses turn them into places among the lanes.
  Reached placed(Reached reached) {
    if (reach_.space != Space::Local) return {.base = bytes(), .offsets = reached.offsets};
    reached.base =
        (scope_.context + offsetof(Context, local) + scope_.warp * 8).load(b_.pointer(), 8);
    for (Ir& offsets : reached.offsets) {
      if (offsets)
        offsets = offsets + windowField(scope_, reach_, offsetof(Window, begin), b_.integer(32));
    }
    return reached;
  }

  Reached oneIndex(Ir base, Ir index) {
    sample_ = [=, this] { return base + (index.resized(64) << reach_.shift) + reach_.low; };
    const auto known = scope_.lane->indexRanges.find(reach_.window);
    const IndexRange range = known != scope_.lane->indexRanges.end()
                                 ? known->second
                                 : indexRangeOf(scope_, reach_, base);
    const Ir distance = index - range.lowest;
    require(distance.compare(LLVMIntULT, range.count));
    if (hasNarrowSteps()) requireAligned((distance << reach_.shift) + range.offset);
    return {{range.indexZero + (index.resized(64) << reach_.shift)}};
  }

  Reached oneLane() {
    const Ir address = values_.single(reach_.address);
    if (reach_.index != kNone) return oneIndex(address, values_.single(reach_.index));
    sample_ = [=, this] { return address + reach_.low; };
    const Ir offset = offsetOf(address);
    requireInside(offset);
    requireAligned(offset);
    if (reach_.space == Space::Global) b_.prefetch(bytes() + offset + kBytesAheadOfALane);
    return placed({.offsets = {offset}});
  }

  const Scope& scope_;
  Builder& b_;
  Values& values_;
  const Segment& segment_;
  const Reach& reach_;
  const Label missed_;
  std::function<Ir()> sample_;  // Emits an address to which the window should move.
};

}  // namespace

Reached checkReach(const Scope& scope, Values& values, const Segment& segment, const Reach& reach) {
  return Checker(scope, values, segment, reach).check();
}

void moveWindow(const Scope& scope, Ir window, Ir address) {
  Builder& b = scope.builder;
  const Ir move = (scope.context + offsetof(Context, moveWindow)).load(b.pointer(), 8);
  b.branch(b.call(b.integer(32), move, {scope.context, window, address}).isSet(), scope.start,
           scope.fallback);
}

// Negative indices are left out, so it does not matter whether they are signed.
IndexRange indexRangeOf(const Scope& scope, const Reach& reach, Ir base) {
  const Ir offset = offsetInWindow(scope, reach, base), count = windowCount(scope, reach, 64);
  const std::int64_t step = std::int64_t{1} << reach.shift;
  const Ir lowest =
      offset.isNegative().choose((offset.like(step - 1) - offset) >> reach.shift, offset.like(0));
  const Ir first = offset + (lowest << reach.shift);
  const Ir fitting = (count - first + (step - 1)) >> reach.shift;
  const Ir hasAny = first.compare(LLVMIntULT, count) & lowest.compare(LLVMIntULE, INT32_MAX) &
                    (first & (std::min<std::int64_t>(step, reach.bytes) - 1)).isZero();
  const Ir admitted = fitting.atMost(lowest.like(std::int64_t{INT32_MAX} + 1) - lowest);
  return {lowest.resized(32), hasAny.choose(admitted, count.like(0)).resized(32), first.resized(32),
          windowBytes(scope, reach) + offset};
}

Spilled::Spilled(Builder& builder, const std::array<Ir, kOctets>& octets)
    : room_(builder.variable(LLVMArrayType2(octets[0].type(), kOctets))),
      element_(LLVMGetElementType(octets[0].type())),
      bytes_(octets[0].bits() / 8) {
  for (unsigned i = 0; i < kOctets; ++i)
    (room_ + std::int64_t{i} * kOctet * bytes_).store(octets[i]);
}

Ir Spilled::operator[](Ir lane) const { return (room_ + lane * bytes_).load(element_); }

}  // namespace ocelot::jit
