#include "trace/locations/addresses.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "ocelot/trace/finding.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/text.h"
#include "trace/locations/finding_places.h"
#include "trace/locations/heap_sites.h"

namespace ocelot::trace {
namespace {

// An index into a null pointer lands within this distance of 0, on either side.
constexpr Address kNullReach = Address{1} << 28;
constexpr int kNeighboursOnEachSide = 2;
// Running off the end is more common than starting too early, so the allocation below is preferred.
constexpr std::uint64_t kOverrunBias = 8;
// Further away, naming an allocation would mislead.
constexpr std::uint64_t kFarthestNeighbour = std::uint64_t{1} << 30;

bool isMappedInHost(Address address) {
  const auto pageSize = static_cast<Address>(sysconf(_SC_PAGESIZE));
  unsigned char resident = 0;
  return mincore(reinterpret_cast<void*>(address / pageSize * pageSize), 1, &resident) == 0;
}

Address endOf(const Allocation& allocation) { return allocation.address + allocation.size; }

std::vector<Allocation> neighbours(const MemoryMap& memory, Address address) {
  std::vector<Allocation> found;
  auto next = memory.atOrBefore(address);
  for (int i = 0; next && i < kNeighboursOnEachSide; ++i) {
    found.insert(found.begin(), *next);
    next = memory.atOrBefore(next->address - 1);
  }
  next = memory.after(address);
  for (int i = 0; next && i < kNeighboursOnEachSide; ++i) {
    found.push_back(*next);
    next = memory.after(next->address);
  }
  return found;
}

// How unlikely it is that the program meant this allocation.
std::uint64_t remoteness(const Allocation& allocation, Address address) {
  if (address < allocation.address) return (allocation.address - address) * kOverrunBias;
  return address < endOf(allocation) ? 0 : address - endOf(allocation) + 1;
}

// A mapped object of OpenGL, which has its name.
bool isGraphics(const Allocation& allocation) {
  return allocation.origin == AllocationOrigin::Mapping && !allocation.name.empty();
}

bool isVariable(const Allocation& allocation) {
  return !allocation.name.empty() && !isGraphics(allocation);
}

const char* freedOrUnmapped(const Allocation& allocation) {
  return isGraphics(allocation) ? "unmapped" : "freed";
}

std::string nounFor(const Allocation& allocation) {
  switch (allocation.kind) {
    case AllocationKind::Device: return isGraphics(allocation) ? allocation.name : "allocation";
    case AllocationKind::Pinned: return "pinned allocation";
    case AllocationKind::Registered: return "registered host range";
    case AllocationKind::Heap: return "block from malloc or new in a kernel";
    case AllocationKind::Managed:
      if (allocation.name.empty()) return "managed allocation";
      return fmt::format("__managed__ variable '{}'", variableName(allocation.name));
    case AllocationKind::Variable:
      return fmt::format("__device__ variable '{}'", variableName(allocation.name));
    case AllocationKind::Constant:
      return fmt::format("__constant__ variable '{}'", variableName(allocation.name));
  }
  return {};
}

std::string howToRelease(const Allocation& allocation, bool byKernel) {
  if (isVariable(allocation)) return "cannot be freed";
  const bool isForHost = byKernel && allocation.kind != AllocationKind::Heap;
  return fmt::format("needs {}{}", releaserOf(allocation), isForHost ? " on the host" : "");
}

// " at main.cu:21", or " in main" without line information, or nothing.
std::string place(const std::vector<SourceLocation>& frames) {
  if (frames.empty()) return {};
  const SourceLocation& frame = frames.front();
  if (frame.line == 0) return " in " + printable(frame.function, 80);
  return fmt::format(" at {}:{}", baseName(frame.file), frame.line);
}

std::int64_t offsetIn(const Target& target) {
  return static_cast<std::int64_t>(target.address - target.allocation->address);
}

}  // namespace

Target findTarget(const MemoryMap& memory, Address address) {
  Target target{.address = address, .nearby = neighbours(memory, address)};
  const bool onDevice = memory.isDeviceAddress(address);
  // Beside a registered range lies ordinary host memory, so only its very end counts as an overrun.
  std::erase_if(target.nearby, [&](const Allocation& allocation) {
    if (memory.isDeviceAddress(allocation.address) != onDevice) return true;
    return remoteness(allocation, address) > (onDevice ? kFarthestNeighbour : 1);
  });
  if (!target.nearby.empty()) {
    target.region = Target::Region::Allocation;
    target.allocation = *std::ranges::min_element(
        target.nearby, {}, [&](const Allocation& a) { return remoteness(a, address); });
  } else if (!onDevice && isMappedInHost(address)) {
    target.region = Target::Region::Host;
  } else if (address + kNullReach < 2 * kNullReach) {
    target.region = Target::Region::Null;
  }
  return target;
}

bool isValid(const MemoryMap& memory, const CopyEvent::Side& side) {
  if (side.extent == 0) return true;
  if (side.address == 0) return false;
  const bool onDevice = memory.isDeviceAddress(side.address);
  if (!onDevice && !side.mustBeDevice) return true;
  // Only ranges that the application has mapped side by side have no gap between them.
  for (std::uint64_t found = 0; found < side.extent;) {
    const Address next = side.address + found;
    const std::optional<Allocation> allocation = memory.atOrBefore(next);
    if (!allocation || allocation->freed || next - allocation->address >= allocation->size)
      return false;
    found += allocation->size - (next - allocation->address);
  }
  return true;
}

std::string describeOverrun(std::int64_t offset, std::uint64_t bytes, std::uint64_t size) {
  const auto start = static_cast<std::uint64_t>(offset);
  if (offset < 0) return fmt::format("starts {} before", counted(-start, "byte"));
  return fmt::format("reaches {} past the end of", counted(start + bytes - size, "byte"));
}

std::string variableName(std::string_view ptxName) {
  const std::string name = demangle(ptxName);
  const std::size_t scope = name.rfind(")::");
  return scope == std::string::npos ? name : name.substr(scope + 3);
}

std::optional<SpaceVariable> sharedVariableAt(const LaunchInfo& launch, Address offset) {
  for (SpaceVariable variable : launch.sharedVariables) {
    if (variable.size == 0)
      variable = {variable.name, launch.dynamicSharedOffset, launch.dynamicSharedBytes};
    if (offset - variable.offset < variable.size) return variable;
  }
  return std::nullopt;
}

std::string_view releaserOf(const Allocation& allocation) {
  if (isGraphics(allocation)) return "cudaGraphicsUnmapResources";
  if (allocation.origin == AllocationOrigin::Array) return "cudaFreeArray";
  if (allocation.origin == AllocationOrigin::Mapping) return "cuMemUnmap";
  if (allocation.origin != AllocationOrigin::Plain) return "cudaFreeAsync or cudaFree";
  switch (allocation.kind) {
    case AllocationKind::Pinned: return "cudaFreeHost";
    case AllocationKind::Registered: return "cudaHostUnregister";
    case AllocationKind::Heap: return "free or delete in a kernel";
    default: return "cudaFree";
  }
}

std::vector<SourceLocation> AddressExplainer::allocatedAt(const Allocation& allocation) const {
  if (allocation.kind == AllocationKind::Heap && heap_ != nullptr)
    return heap_->allocatedAt(allocation.address);
  return inRole(services_.locate(allocation.allocatedAt), "allocated");
}

std::vector<SourceLocation> AddressExplainer::freedAt(const Allocation& allocation) const {
  if (allocation.kind == AllocationKind::Heap && heap_ != nullptr)
    return allocation.freed ? heap_->freedAt(allocation.address) : std::vector<SourceLocation>{};
  return inRole(services_.locate(allocation.freedAt), "freed");
}

std::string AddressExplainer::describe(const Allocation& allocation) const {
  const std::string made = isVariable(allocation) ? "" : place(allocatedAt(allocation));
  const char* const verb = isGraphics(allocation) ? " mapped" : " made";
  return fmt::format("the {}-byte {}{}", allocation.size, nounFor(allocation),
                     made.empty() ? "" : verb + made);
}

void AddressExplainer::explainBadRange(Finding& finding, std::string_view action,
                                       const Target& target, std::uint64_t bytes) const {
  finding.kind = kOutOfBounds;
  std::string problem;
  if (target.region == Target::Region::Null) {
    problem = fmt::format("goes through a null pointer (address {:#x})", target.address);
  } else if (target.region == Target::Region::Host) {
    finding.kind = kHostPointer;
    problem = fmt::format("uses a pointer to host memory ({:#x})", target.address);
    finding.notes.emplace_back(
        "kernels cannot reach ordinary host memory: use cudaMalloc and cudaMemcpy, or "
        "cudaMallocManaged");
  } else if (!target.allocation) {
    problem = fmt::format("uses address {:#x}, which is near no allocation", target.address);
    finding.notes.emplace_back(
        "the pointer may be uninitialised, or the index far too large, as an unsigned one is when "
        "it goes below 0");
  } else if (const Allocation& allocation = *target.allocation;
             allocation.freed && target.isInside()) {
    finding.kind = kUseAfterFree;
    problem = fmt::format("uses {}, which was {}{}", describe(allocation),
                          freedOrUnmapped(allocation), place(freedAt(allocation)));
  } else if (target.isInside() && bytes <= endOf(allocation) - target.address) {
    problem = fmt::format("is not permitted in {}, which is on device {}", describe(allocation),
                          allocation.device);
    finding.notes.emplace_back(
        "a device gets access with cudaDeviceEnablePeerAccess; to a pool's memory with "
        "cudaMemPoolSetAccess, and to a mapping with cuMemSetAccess");
  } else {
    problem = fmt::format("{} {}{}", describeOverrun(offsetIn(target), bytes, allocation.size),
                          describe(allocation), allocation.freed ? ", which was freed" : "");
  }
  finding.message = fmt::format("{} {}", action, problem);
}

void AddressExplainer::explainBadFree(Finding& finding, std::string_view action,
                                      const Target& target, bool byKernel) const {
  std::string object;
  if (!target.isInside()) {
    const bool isHost = target.region == Target::Region::Host;
    object = fmt::format("{:#x}, which {}", target.address,
                         isHost     ? "is ordinary host memory"
                         : byKernel ? "malloc did not return"
                                    : "is not an allocation");
  } else if (const Allocation& allocation = *target.allocation; offsetIn(target) != 0) {
    object =
        fmt::format("a pointer {} into {}, not of its start",
                    counted(target.address - allocation.address, "byte"), describe(allocation));
  } else if (allocation.freed) {
    object = fmt::format("{}, which was already freed{}", describe(allocation),
                         place(freedAt(allocation)));
  } else {
    object = fmt::format("{}, which {}", describe(allocation), howToRelease(allocation, byKernel));
  }
  finding.kind = kInvalidFree;
  finding.message = fmt::format("{} of {}", action, object);
}

void AddressExplainer::addHistory(Finding& finding, const Target& target) const {
  if (!target.allocation) return;
  finding.notes.push_back(
      fmt::format("address: {:#x}, offset {}", target.address, offsetIn(target)));
  if (isVariable(*target.allocation)) return;
  addLocations(finding, allocatedAt(*target.allocation));
  addLocations(finding, freedAt(*target.allocation));
}

void AddressExplainer::addNearby(Finding& finding, const Target& target) const {
  if (target.nearby.empty()) return;
  finding.notes.emplace_back("nearby allocations:");
  for (const Allocation& allocation : target.nearby) {
    finding.notes.push_back(fmt::format("  [{:#x}, {:#x}) {}{}", allocation.address,
                                        endOf(allocation), describe(allocation),
                                        allocation.freed ? ", freed" : ""));
  }
}

}  // namespace ocelot::trace
