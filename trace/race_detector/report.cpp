#include "trace/race_detector/report.h"

#include <fmt/core.h>

#include "ocelot/trace/allocations.h"
#include "ocelot/trace/finding.h"
#include "support/diagnostics.h"
#include "support/text.h"
#include "trace/locations/addresses.h"
#include "trace/locations/finding_places.h"
#include "trace/locations/kernel_frames.h"

namespace ocelot::trace::race {
namespace {

bool isAsynchronous(const Site& site) { return site.channel != Channel::Immediate; }

// "volatile read"
std::string nameOf(const Site& site) {
  if (site.semantics.operation == AtomicOperation::Mbarrier)
    return site.kind == AccessKind::Write ? "mbarrier initialisation" : "mbarrier operation";
  if (site.kind == AccessKind::Atomic) return "atomic update";
  const char* const manner = isAsynchronous(site)                        ? "asynchronous "
                             : site.semantics.isVolatile                 ? "volatile "
                             : site.semantics.order != MemoryOrder::Weak ? "atomic "
                                                                         : "";
  return std::string(manner) + (site.kind == AccessKind::Read ? "read" : "write");
}

std::string_view prepositionFor(const Site& site) {
  if (site.semantics.operation == AtomicOperation::Mbarrier) return "in";
  return site.kind == AccessKind::Write ? "to" : "of";
}

std::string withArticle(const std::string& name) {
  return (name.starts_with('a') || name.starts_with("mb") ? "an " : "a ") + name;
}

std::string_view whoElse(const Race& race) {
  if (isAsynchronous(race.earlier)) return "that is not known to be complete";
  if (race.inOneWarp) return "by another lane of the warp";
  if (race.distance == Scope::Block) return "by another warp of the block";
  return race.distance == Scope::Cluster ? "by another block of the cluster" : "by another block";
}

// The variable or allocation, and the offset in it.
std::pair<std::string, Address> objectOf(const Race& race, const GeneratorServices& services) {
  if (race.event.space == MemorySpace::Global) {
    const Target target = findTarget(services.memory(), race.address);
    if (!target.isInside()) return {"global memory", race.address};
    return {AddressExplainer(services).describe(*target.allocation),
            race.address - target.allocation->address};
  }
  const std::optional<SpaceVariable> variable = sharedVariableAt(race.event.launch, race.address);
  if (!variable) return {"shared memory", race.address};
  return {
      fmt::format("the {}-byte shared variable '{}'", variable->size, variableName(variable->name)),
      race.address - variable->offset};
}

Dim3 earlierBlock(const Race& race) {
  const Dim3 &grid = race.event.launch.grid, &shape = race.event.launch.cluster;
  const Dim3 cluster = (grid / shape).coordinatesOf(race.earlierCluster);
  const Dim3 inner = shape.coordinatesOf(race.earlierRank);
  return {cluster.x * shape.x + inner.x, cluster.y * shape.y + inner.y,
          cluster.z * shape.z + inner.z};
}

std::string earlierThread(const Race& race) {
  const std::string block = coordinates(earlierBlock(race));
  if (race.earlier.channel == Channel::Mbarrier)
    return "a copy that signals an mbarrier of block " + block;
  return fmt::format("thread {} of block {}",
                     coordinates(race.event.launch.block.coordinatesOf(race.earlierThread)), block);
}

std::string_view missingWait(Channel channel) {
  switch (channel) {
    case Channel::Copies:
      return "a wait for the copy (cp.async.wait_group, __pipeline_wait_prior, or its barrier), "
             "then a barrier if another thread issued it; __syncthreads() completes no copy";
    case Channel::BulkReads:
      return "cp.async.bulk.wait_group.read, then a barrier for other threads";
    case Channel::BulkWrites: return "cp.async.bulk.wait_group, without .read";
    case Channel::Products: return "wgmma.wait_group before the operand's memory is used again";
    default: return "a wait for the right phase of the mbarrier that the copy signals";
  }
}

std::string_view missing(const Race& race) {
  const Site &earlier = race.earlier, &later = race.later;
  if (isAsynchronous(earlier)) return missingWait(earlier.channel);
  if (isStrong(earlier.sort) && isStrong(later.sort)) {
    return earlier.semantics.isVolatile && later.semantics.isVolatile
               ? "__syncwarp() between them; volatile does not make a warp run in lockstep"
               : "a wider scope: the atomic operations must both cover both threads";
  }
  if (race.lacksOnlyAcquire) {
    return "an acquire of enough scope after the flag is read: __threadfence(), or "
           "memory_order_acquire on the load";
  }
  if (race.inOneWarp) return "__syncwarp() between them, or an atomic operation for both";
  if (race.distance == Scope::Block)
    return "__syncthreads() between them, or an atomic operation for both";
  if (race.distance == Scope::Cluster) return "cluster.sync() between them";
  if (race.hasReadFlags) {
    return "if a flag or lock is to order them, a release before it is stored and an acquire after "
           "it is read, of device scope: __threadfence(), or memory_order_release and _acquire";
  }
  return "separate memory for each block, an atomic operation for both, or a second launch; "
         "__syncthreads() does not order blocks";
}

// The same for all unrolled copies of an access, and whichever of the two came first.
std::string keyOf(const Site& site, std::span<const SourceLocation> frames) {
  if (frames.front().line == 0)
    return fmt::format("{} {}", site.stack.back()->function(), nameOf(site));
  return keyOfLines(frames);
}

}  // namespace

bool Reporter::hasReported(const Site& a, const Site& b) {
  const std::lock_guard lock(mutex_);
  return reported_.contains(a.key + b.key);
}

void Reporter::report(const Race& race) {
  {
    const std::lock_guard lock(mutex_);
    reported_.insert(race.earlier.key + race.later.key);
  }
  const AccessEvent& event = race.event;
  const std::string later = nameOf(race.later), earlier = nameOf(race.earlier);
  const auto [object, offset] = objectOf(race, services_);
  Finding finding{
      .kind = "race",
      .message = fmt::format("{} {} {} races with {} {}{}", later, prepositionFor(race.later),
                             object, withArticle(earlier), whoElse(race),
                             race.sameValue ? ", but stores the same value" : ""),
      .locations = kernelFrames(race.later.stack, later),
      .kernel = std::string(event.launch.kernel)};
  const std::vector<SourceLocation> others = kernelFrames(race.earlier.stack, "earlier " + earlier);
  const std::set<std::string> keys{keyOf(race.later, finding.locations),
                                   keyOf(race.earlier, others)};
  finding.key = fmt::format("{} {}|{}{}", event.launch.kernel, *keys.begin(), *keys.rbegin(),
                            race.sameValue ? " same" : "");
  addLocations(finding, others);
  finding.notes = {
      fmt::format("by thread {} of block {} and, earlier, {}", coordinates(event.thread(race.lane)),
                  coordinates(event.block), earlierThread(race)),
      fmt::format("at offset {}, in kernel {}", offset,
                  printable(demangle(event.launch.kernel), 160)),
      fmt::format("instructions: {} and {}", trimmed(race.later.stack.front()->text()),
                  trimmed(race.earlier.stack.front()->text())),
      fmt::format("probably missing: {}", missing(race))};
  if (finding.locations.front().line == 0)
    finding.notes.emplace_back("compile with -lineinfo to see the source lines of the accesses");
  services_.findings().report(std::move(finding));
}

}  // namespace ocelot::trace::race
