#include "trace/init_checker/memory_state.h"

namespace ocelot::trace::init {

bool Target::isEachDefined(const AccessEvent& event) const {
  std::uint64_t undefined = 0;
  const std::uint64_t bits = lowBits(event.bytes), size = bytes->size();
  forEachLane(event.lanes, [&](unsigned lane) {
    const std::uint64_t place = placeOf(event, lane);
    if (place % 64 + event.bytes <= 64 && place + event.bytes <= size) [[likely]] {
      undefined |= bytes->undefinedIn(place / 64, bits << place % 64);
    } else if (!bytes->isDefined(place, place + event.bytes)) {
      undefined = 1;
    }
  });
  return undefined == 0;
}

void Target::defineEach(const AccessEvent& event) const {
  // Neighbours are gathered, since each change to global memory's state is an atomic operation.
  std::uint64_t index = 0, gathered = 0;
  const std::uint64_t bits = lowBits(event.bytes), size = bytes->size();
  forEachLane(event.lanes, [&](unsigned lane) {
    const std::uint64_t place = placeOf(event, lane);
    if (place % 64 + event.bytes > 64 || place + event.bytes > size) [[unlikely]]
      return bytes->define(place, place + event.bytes);
    if (place / 64 != index) {
      bytes->defineIn(index, gathered);
      index = place / 64;
      gathered = 0;
    }
    gathered |= bits << place % 64;
  });
  bytes->defineIn(index, gathered);
}

}  // namespace ocelot::trace::init
