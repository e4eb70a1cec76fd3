#include "executive/llvm/codegen/reaches.h"

#include <algorithm>
#include <cstddef>

#include "executive/llvm/context.h"

namespace ocelot::jit {
namespace {

// Far enough for a block's next row or two. Blocks of two dimensions walk along more rows at once
// than the CPU's prefetcher follows.
constexpr std::int64_t kPrefetchedRowsAhead = 3;
constexpr std::int64_t kCacheLine = 64;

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
    const Ir move = (scope_.context + offsetof(Context, moveWindow)).load(b_.pointer(), 8);
    const Ir moved = b_.call(b_.integer(32), move,
                             {scope_.context, b_.word(reach_.window), sample_().resized(64)});
    b_.branch(moved.isSet(), scope_.start, scope_.fallback);
    b_.moveTo(goingOn);
    return reached;
  }

 private:
  Ir field(std::size_t offset, Type type) const {
    return (scope_.windows + static_cast<std::int64_t>(reach_.window * sizeof(Window) + offset))
        .load(type, 8);
  }
  // An offset from the window's start, as wide as the address.
  Ir offsetOf(Ir address) const {
    return address - (field(offsetof(Window, begin), b_.integer(address.bits())) - reach_.low);
  }
  Ir count(unsigned bits) const { return field(offsetof(Window, count), b_.integer(bits)); }
  Ir bytes() const { return field(offsetof(Window, bytes), b_.pointer()); }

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
          for (const Ir lane : {scope_.active.lowestBit(), scope_.active.highestBit()})
            requireInside(offset + lane * stride);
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

  void prefetchAfter(Ir start, std::int64_t length) {
    for (std::int64_t line = 0; line < length; line += kCacheLine) {
      b_.intrinsic("llvm.prefetch", {b_.pointer()},
                   {start + (kPrefetchedRowsAhead * std::max(length, kCacheLine) + line),
                    b_.word(0), b_.word(3), b_.word(1)});
    }
  }

  Reached scattered() {
    std::array<Ir, kOctets> terms, flaws;
    for (unsigned i = 0; i < kOctets; ++i)
      terms[i] = values_.octet(reach_.index != kNone ? reach_.index : reach_.address, i);
    const Ir base = reach_.index != kNone ? values_.base(reach_.address) : Ir{};
    sample_ = [=, this] {
      const Ir term = Spilled(b_, terms)[scope_.active.lowestBit()];
      return (base ? base + (term.resized(64) << reach_.shift) : term) + reach_.low;
    };
    Reached reached;
    if (base) {
      indexedOffsets(base, terms, reached, flaws);
    } else {
      for (unsigned i = 0; i < kOctets; ++i) {
        const Ir offsets = terms[i] + offsetOf(b_.constant(terms[i].bits(), 0));
        const Ir high = offsets.bits() == 64 ? (offsets >> 32).resized(32) : b_.word(0);
        reached.offsets[i] = offsets.resized(32);
        flaws[i] = high | -high;
      }
    }
    const Ir last = count(32) - 1;
    const bool mayBeMisaligned = !base || (1U << reach_.shift) < reach_.bytes;
    Ir all = b_.word(0);
    for (unsigned i = 0; i < kOctets; ++i) {
      const Ir offsets = reached.offsets[i],
               misaligned = mayBeMisaligned ? -(offsets & (reach_.bytes - 1)) : b_.word(0);
      all = all | ((offsets | (last - offsets) | flaws[i] | misaligned) & values_.activeLanes(i));
    }
    require(all.signBits().isZero());
    return placed(reached);
  }

  // A negative lane in `flaws` is one whose offset is not to be trusted.
  void indexedOffsets(Ir base, const std::array<Ir, kOctets>& indices, Reached& reached,
                      std::array<Ir, kOctets>& flaws) {
    // With both terms in range, their sum cannot wrap round to a valid offset.
    const Ir offset = offsetOf(base);
    require(offset.resized(32).resized(64, true).compare(LLVMIntEQ, offset));
    requireAligned(offset);
    for (unsigned i = 0; i < kOctets; ++i) {
      reached.offsets[i] = (indices[i] << reach_.shift) + offset.resized(32);
      flaws[i] = indices[i] | (b_.word(INT32_MAX >> reach_.shift) - indices[i]);
    }
  }

  // Local offsets are a thread's own. The accesses turn them into places among the lanes.
  Reached placed(Reached reached) {
    if (reach_.space != Space::Local) return {.base = bytes(), .offsets = reached.offsets};
    reached.base =
        (scope_.context + offsetof(Context, local) + scope_.warp * 8).load(b_.pointer(), 8);
    for (Ir& offsets : reached.offsets) {
      if (offsets) offsets = offsets + field(offsetof(Window, begin), b_.integer(32));
    }
    return reached;
  }

  Reached oneLane() {
    Ir address = values_.single(reach_.address);
    if (reach_.index != kNone) {
      const Ir index = values_.single(reach_.index);
      b_.require(~index.isNegative(), scope_.fallback);
      address = address + (index.resized(64) << reach_.shift);
    }
    sample_ = [=, this] { return address + reach_.low; };
    const Ir offset = offsetOf(address);
    requireInside(offset);
    requireAligned(offset);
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

Spilled::Spilled(Builder& builder, const std::array<Ir, kOctets>& octets)
    : room_(builder.variable(LLVMArrayType2(octets[0].type(), kOctets))),
      element_(LLVMGetElementType(octets[0].type())),
      bytes_(octets[0].bits() / 8) {
  for (unsigned i = 0; i < kOctets; ++i)
    (room_ + std::int64_t{i} * kOctet * bytes_).store(octets[i]);
}

Ir Spilled::operator[](Ir lane) const { return (room_ + lane * bytes_).load(element_); }

}  // namespace ocelot::jit
