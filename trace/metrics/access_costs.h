// What one request of a warp costs an H100. tests/end_to_end/sources/access_patterns.cu holds these
// rules against the hardware's counters.
#pragma once

#include <cstdint>

#include "ocelot/trace/access_events.h"

namespace ocelot::metrics {

inline constexpr unsigned kSectorBytes = 32, kSegmentBytes = 128;

// Whether the copy engine or a tensor core makes the access, rather than the lanes.
bool isBulk(const AccessEvent& event);
unsigned differentAddresses(const AccessEvent& event);
// The aligned pieces of this size that the lanes touch.
std::uint64_t piecesOf(const AccessEvent& event, unsigned pieceBytes);
// The fewest that could hold as many different bytes.
std::uint64_t idealSectorsOf(const AccessEvent& event);
// The passes over shared memory that are repeated, because lanes want different words of one bank.
std::uint64_t bankConflictsOf(const AccessEvent& event);

}  // namespace ocelot::metrics
