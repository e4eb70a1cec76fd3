// What ocelot/pool.h calls.
#include "executive/memory/pool_marks.h"

#include <algorithm>

#include "ocelot/pool.h"
#include "ocelot/trace/generator.h"
#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/machine.h"

namespace ocelot::runtime {
namespace {

executive::PoolMarks::Settled endOfSubmittedWork() {
  std::vector<Marker> ends;
  for (const std::shared_ptr<Stream>& stream : Context::currentEvenIfFailed().allStreams()) {
    ends.push_back(stream->end());
  }
  return [ends = std::move(ends)] { return std::ranges::all_of(ends, &Marker::reached); };
}

void mark(int action, Address start, std::size_t bytes) {
  executive::PoolMarks& marks = executive::poolMarks();
  switch (action) {
    case OCELOT_POOL_CREATE: return marks.addPool(start, bytes, endOfSubmittedWork());
    case OCELOT_POOL_DESTROY: return marks.removePools(start, 1);
    case OCELOT_POOL_ALLOCATE: return marks.addPiece(start, bytes);
    case OCELOT_POOL_FREE: return marks.releasePiece(start, endOfSubmittedWork());
    default: return;  // From a later version of the header.
  }
}

}  // namespace

OCELOT_API void ocelotMarkPool(int action, const void* start, std::size_t bytes) {
  if (!Machine::started() || !machine().hooks.wants(Events::Faults)) return;
  runtimeCall(__func__, [&] { mark(action, reinterpret_cast<Address>(start), bytes); });
}

}  // namespace ocelot::runtime
