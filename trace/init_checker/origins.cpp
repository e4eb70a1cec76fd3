#include "trace/init_checker/origins.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ocelot/trace/finding.h"
#include "support/diagnostics.h"
#include "trace/init_checker/shadow_bytes.h"
#include "trace/locations/addresses.h"
#include "trace/locations/finding_places.h"
#include "trace/locations/kernel_frames.h"
#include "trace/locations/library_code.h"

namespace ocelot::trace::init {
namespace {

using Kind = Origin::Kind;

constexpr std::size_t kMostCallers = 16;

bool isInLibrary(const Origin& origin) {
  const SourceLocation& location = origin.locations.front();
  return location.line > 0 ? isLibraryFile(location.file) : isLibraryFunction(location.function);
}

// Another process may have written it, unseen.
bool isExported(const Origin& read, const MemoryMap& memory) {
  const auto now = read.allocation ? memory.atOrBefore(read.allocation->address) : std::nullopt;
  return now && now->origin == AllocationOrigin::Shared;
}

std::string consequence(Use use, std::string_view call) {
  switch (use) {
    case Use::Branch: return "decides a branch";
    case Use::Address: return "is part of an address";
    case Use::Barrier: return "is given to a barrier";
    case Use::Call: return "decides what a call does";
    case Use::Print: return "is printed";
    case Use::HostVisibleStore: return "goes into a result in memory that the host sees";
    case Use::CopyToHost: return fmt::format("goes into a result that {} brings to the host", call);
    case Use::Abandoned: break;
  }
  return "goes into a result in global memory";
}

std::string describeMemory(const Origin& read, const AddressExplainer& addresses) {
  if (read.allocation) return addresses.describe(*read.allocation);
  if (read.space == MemorySpace::Local) return "local memory";
  return read.variable.empty()
             ? "shared memory"
             : fmt::format("the shared variable '{}'", variableName(read.variable));
}

std::string describeExample(const Origin& first) {
  const std::string who = fmt::format("in kernel {}, thread {} of block {}", demangle(first.kernel),
                                      coordinates(first.thread), coordinates(first.block));
  if (first.kind == Kind::Shuffle) {
    return fmt::format("{} reads lane {}, which has exited, does not exist or is not in the mask",
                       who, first.offset);
  }
  return fmt::format("{} is the first seen to read an unwritten byte there, at offset {}", who,
                     first.offset);
}

std::string adviceFor(const Origin& first) {
  if (first.kind == Kind::Shuffle)
    return "keep all lanes running, or discard what comes from those that are absent";
  if (first.space == MemorySpace::Shared)
    return "shared memory is not cleared, and keeps nothing from one block or kernel to the next";
  if (first.space == MemorySpace::Local) return "a thread's variables and arrays are not cleared";
  return "new allocations are not cleared; cudaMemset counts bytes, not elements";
}

// Shared memory that Thrust or CUB declares for a kernel of its own. Their merges compare keys past
// the end of a tile, and that the outcome cannot matter follows only from the ranges of indices.
bool isTileOfAlgorithm(const Origin& origin) {
  if (origin.space != MemorySpace::Shared) return false;
  const std::string name = demangle(origin.variable);
  return name.starts_with("thrust::") || name.starts_with("cub::");
}

// The same whichever thread, unrolled instruction or launch made the mistake.
std::string keyOf(const Origin& origin) {
  return fmt::format("{} {}", static_cast<int>(origin.space), keyOfLines(origin.locations));
}

// `way` leads from the first origin to the last.
Finding explain(const std::vector<Origin>& way, const std::vector<SourceLocation>& use,
                const std::string& consequence, const GeneratorServices& services) {
  const AddressExplainer addresses(services);
  const Origin& first = way.front();
  const bool isShuffle = first.kind == Kind::Shuffle;
  Finding finding{.kind = isShuffle ? "invalid-mask" : "uninitialized", .key = keyOf(first)};
  // It concerns every kernel that the value passed through.
  const auto checked = std::ranges::find_if(
      way, [&](const Origin& origin) { return services.isChecked(origin.kernel); });
  finding.kernel = (checked != way.end() ? *checked : first).kernel;
  finding.message = isShuffle ? "a value shuffled from an absent lane " + consequence
                              : fmt::format("an uninitialised value from {} {}",
                                            describeMemory(first, addresses), consequence);
  for (const Origin& origin : way) addLocations(finding, origin.locations);
  addLocations(finding, use);
  if (first.allocation)
    addLocations(finding, inRole(services.locate(first.allocation->allocatedAt), "allocated"));
  finding.notes = {describeExample(first), adviceFor(first)};
  if (first.locations.front().line == 0)
    finding.notes.emplace_back("build with -lineinfo to see the source lines");
  return finding;
}

}  // namespace

std::vector<SourceLocation> framesOf(const InstructionInfo& instruction, const CallSite* caller,
                                     std::string_view role) {
  return kernelFrames(callStack(instruction, caller, kMostCallers), role);
}

OriginId Origins::intern(OriginKey key, const std::function<Origin()>& describe) {
  const std::lock_guard lock(mutex_);
  // Only the first read, the last read and the last store are kept, so the ways are finite.
  for (;;) {
    const Origin& earlier = origins_[key.earlier];
    if (earlier.kind != key.kind || earlier.earlier == kNoOrigin) break;
    key.earlier = earlier.earlier;
  }
  if (const auto known = ids_.find(key); known != ids_.end()) return known->second;
  if (origins_.size() == ShadowBytes::kMostOrigins) return key.earlier;
  Origin& origin = origins_.emplace_back(describe());
  origin.kind = key.kind;
  origin.earlier = key.earlier;
  return ids_[key] = static_cast<OriginId>(origins_.size() - 1);
}

void Origins::report(OriginId id, Use use,
                     const std::function<std::vector<SourceLocation>()>& where,
                     std::string_view call) {
  std::vector<Origin> way;
  {
    const std::lock_guard lock(mutex_);
    if (id == kNoOrigin || std::exchange(origins_[id].reported, true)) return;
    for (; id != kNoOrigin; id = origins_[id].earlier) way.insert(way.begin(), origins_[id]);
  }
  // The toolkit's algorithms leave what they compute from a tile's tail in their scratch memory.
  const bool mayBeScratch = use == Use::HostVisibleStore || use == Use::Abandoned;
  const Origin& first = way.front();
  if (mayBeScratch && isInLibrary(first) && !first.allocation) return;
  if (isTileOfAlgorithm(first) || isExported(first, services_->memory())) return;
  services_->findings().report(explain(way, where(), consequence(use, call), *services_));
}

}  // namespace ocelot::trace::init
