#include "trace/init_checker/local_shadow.h"

namespace ocelot::trace::init {

void LocalShadow::enterFrame(LaneMask lanes, std::uint32_t begin, std::uint32_t unwrittenEnd,
                             std::uint32_t end) {
  const auto pieceAfter = [](std::uint64_t offset) {
    return (offset + kPiece - 1) / kPiece * kPiece;
  };
  // Frames start on a piece, and so do the parameters that follow the variables.
  const std::uint64_t variablesEnd = pieceAfter(unwrittenEnd), frameEnd = pieceAfter(end);
  if (placeOf(0, frameEnd) > bytes_.size()) bytes_.grow(placeOf(0, 2 * frameEnd));
  if (lanes == kWholeWarp) {
    bytes_.forget(placeOf(0, begin), placeOf(0, variablesEnd));
  } else {
    for (std::uint64_t offset = begin; offset < variablesEnd; offset += kPiece) {
      forEachLane(lanes, [&](unsigned lane) {
        bytes_.forget(placeOf(lane, offset), placeOf(lane, offset) + kPiece);
      });
    }
  }
  for (std::uint64_t offset = variablesEnd; offset < frameEnd; offset += kPiece)
    define(lanes, offset, kPiece);
}

}  // namespace ocelot::trace::init
