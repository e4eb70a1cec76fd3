// How wgmma finds a matrix in shared memory.
#pragma once

#include "executive/matrix/cores.h"

namespace ocelot::matrix {

class Descriptor {
 public:
  // A transposed matrix has lines that run along M or N, not along K.
  Descriptor(std::uint64_t bits, bool transposed)
      : start_(bytesIn(bits)),
        leading_(bytesIn(bits >> 16)),
        stride_(bytesIn(bits >> 32)),
        phase_(bits >> 49 & 7),
        span_(bits >> 62 == 0 ? kLineBytes : 256U >> (bits >> 62)),
        transposed_(transposed) {}

  // The shared addresses of the lines of a core, as it is stored.
  std::array<std::uint32_t, kLines> linesOf(unsigned block, unsigned chunk) const {
    const std::uint32_t first = start_ + offsetOf(block, chunk);
    std::array<std::uint32_t, kLines> addresses;
    for (unsigned line = 0; line < kLines; ++line) {
      const std::uint32_t address = (first + line * span_) & kAddressMask;
      addresses[line] = address ^ (((address >> 7) - phase_) * kLineBytes & (span_ - kLineBytes));
    }
    return addresses;
  }

 private:
  static constexpr std::uint32_t kAddressMask = 0x3ffff;

  static std::uint32_t bytesIn(std::uint64_t field) { return field * kLineBytes & kAddressMask; }

  std::uint32_t offsetOf(unsigned block, unsigned chunk) const {
    if (span_ == kLineBytes) return block * stride_ + chunk * leading_;
    const unsigned along = (transposed_ ? block : chunk) * kLineBytes;
    return (transposed_ ? chunk : block) * stride_ + along / span_ * leading_ + along % span_;
  }

  std::uint32_t start_, leading_, stride_;
  std::uint32_t phase_;  // Of the swizzle's pattern.
  std::uint32_t span_;   // Of the swizzle, and from one line to the next.
  bool transposed_;
};

}  // namespace ocelot::matrix
