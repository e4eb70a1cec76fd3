#pragma once

#include "trace/init_checker/shadow_bytes.h"

namespace ocelot::trace::init {

// The state of a warp's local memory. The lanes are interleaved in pieces of the widest access, so
// that the same variable of four lanes is in one word of state.
class LocalShadow {
 public:
  static std::uint64_t placeOf(unsigned lane, std::uint64_t offset) {
    return offset / kPiece * kPiece * kWarpSize + lane * kPiece + offset % kPiece;
  }
  ShadowBytes& bytes() { return bytes_; }

  // Starts a call: what lies before `unwrittenEnd` is unwritten, and the rest is defined.
  void enterFrame(LaneMask lanes, std::uint32_t begin, std::uint32_t unwrittenEnd,
                  std::uint32_t end);

  // For lanes that all have one offset.
  bool isDefined(LaneMask lanes, std::uint64_t offset, unsigned count) const {
    std::uint64_t undefined = 0;
    forEachWord(lanes, offset, count, [&](std::uint64_t index, std::uint64_t bits) {
      undefined |= bytes_.undefinedIn(index, bits);
    });
    return undefined == 0;
  }
  void define(LaneMask lanes, std::uint64_t offset, unsigned count) {
    forEachWord(lanes, offset, count,
                [&](std::uint64_t index, std::uint64_t bits) { bytes_.defineIn(index, bits); });
  }

 private:
  static constexpr std::uint64_t kPiece = 16;

  template <class Visit>
  void forEachWord(LaneMask lanes, std::uint64_t offset, unsigned count, Visit visit) const {
    if (placeOf(0, offset) >= bytes_.size()) return;
    const std::uint64_t inPiece = lowBits(count) << offset % kPiece & lowBits(kPiece);
    for (std::uint64_t index = placeOf(0, offset) / 64; lanes != 0; lanes >>= 4, ++index) {
      // Spreads four lanes' bits to the starts of their pieces.
      const std::uint64_t starts = (lanes & 15) * 0x2000'4000'8001 & 0x1'0001'0001'0001;
      visit(index, starts * inPiece);
    }
  }

  ShadowBytes bytes_;
};

}  // namespace ocelot::trace::init
