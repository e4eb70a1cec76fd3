#include "executive/emulated/machine/bounds.h"

#include <cstring>
#include <limits>

#include "executive/emulated/machine/launch_state.h"
#include "executive/hardware.h"
#include "executive/launch.h"
#include "executive/memory/device_memory.h"
#include "executive/memory/pool_marks.h"
#include "ocelot/trace/launch_info.h"

namespace ocelot::emulated {
namespace {

// A GPU notices only accesses that leave what it set aside for the block.
Bounds sharedBounds(const LaunchState& launch) {
  const std::uint32_t dynamicBytes = launch.info.dynamicSharedBytes;
  std::uint32_t end = dynamicBytes != 0
                          ? launch.code.dynamicSharedOffset + dynamicBytes
                          : executive::kReservedSharedBytes + launch.code.staticSharedBytes;
  if (!launch.checked) end = executive::alignUp(end, executive::kSharedGranule);
  const std::uint32_t begin =
      launch.checked && !launch.code.usesReservedShared ? executive::kReservedSharedBytes : 0;
  return {begin, end - begin};
}

// The page table knows nothing of a pool's pieces.
Bounds globalBounds(const LaunchState& launch) {
  return {0, launch.hasPools ? 0 : std::numeric_limits<std::uint64_t>::max(), false};
}

// A pointer elsewhere than at a start may have been moved out of its own allocation on purpose, as
// `chunk - firstIndex` is. Ranges that the application maps or registers may be walked across.
Bounds argumentBounds(const LaunchState& launch, std::uint64_t offset) {
  const std::vector<std::byte>& parameters = launch.request.parameters;
  Address pointer = 0;
  if (offset < parameters.size() && parameters.size() - offset >= sizeof pointer)
    std::memcpy(&pointer, &parameters[offset], sizeof pointer);
  const executive::PageTable::Entry& page = launch.memory.pages(launch.info.device).at(pointer);
  if (page.locate(pointer, 1) == nullptr) return globalBounds(launch);
  if (launch.hasPools && executive::poolMarks().overlapsPool(page.begin, page.size)) {
    const auto piece = executive::poolMarks().pieceAt(pointer);
    if (!piece || piece->released) return globalBounds(launch);
    // The end of one piece is the start of the next, so only running off the end is certain.
    return {piece->begin, piece->size, piece->begin == pointer};
  }
  const bool allocated = (pointer >= executive::kArenaBase && pointer < executive::kMappedZone) ||
                         (pointer >= executive::kHostVisibleZone && pointer < executive::kArenaEnd);
  if (page.begin == pointer && allocated) return {page.begin, page.size};
  return launch.hasPools ? Bounds{page.begin, page.size, false} : globalBounds(launch);
}

Bounds boundsOf(const LaunchState& launch, const MemoryObject& object) {
  using enum MemoryObject::Kind;
  switch (object.kind) {
    case AnyShared: return sharedBounds(launch);
    case AnyGlobal: return globalBounds(launch);
    case DynamicShared: return {launch.code.dynamicSharedOffset, launch.info.dynamicSharedBytes};
    case Argument: return argumentBounds(launch, object.begin);
    case Global:
      if (launch.hasPools && executive::poolMarks().overlapsPool(object.begin, object.size))
        return globalBounds(launch);
      break;
    case Shared:
    case Local: break;
  }
  return {object.begin, object.size};
}

}  // namespace

void resolveBounds(LaunchState& launch) {
  launch.hasPools = launch.checked && executive::poolMarks().settle();
  launch.bounds.reserve(launch.code.objects.size());
  for (const MemoryObject& object : launch.code.objects)
    launch.bounds.push_back(boundsOf(launch, object));
}

}  // namespace ocelot::emulated
