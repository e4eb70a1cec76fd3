#include "trace/sync_checker/deadlocks.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <tuple>

#include "ocelot/trace/allocations.h"
#include "support/text.h"
#include "trace/locations/addresses.h"
#include "trace/sync_checker/sites.h"

namespace ocelot::trace {
namespace {

using Kind = Wait::Kind;

// All who wait at one place.
struct Crowd {
  const Wait* first;
  std::uint64_t threads = 0;
  std::set<std::tuple<unsigned, unsigned, unsigned>> blocks{};
};

auto blockOf(const Wait& wait) { return std::tuple(wait.block.z, wait.block.y, wait.block.x); }

std::vector<Crowd> gather(std::span<const Wait> waits) {
  std::vector<const Wait*> sorted;
  for (const Wait& wait : waits) sorted.push_back(&wait);
  std::ranges::stable_sort(sorted, {}, [](const Wait* wait) {
    return std::tuple(blockOf(*wait), wait->warp, std::countr_zero(wait->lanes));
  });
  std::map<std::pair<Kind, std::vector<const InstructionInfo*>>, std::size_t> byPlace;
  std::vector<Crowd> crowds;
  for (const Wait* wait : sorted) {
    const auto [entry, isNew] = byPlace.try_emplace({wait->kind, wait->stack}, crowds.size());
    Crowd& crowd = isNew ? crowds.emplace_back(Crowd{wait}) : crowds[entry->second];
    crowd.threads += std::popcount(wait->lanes);
    crowd.blocks.insert(blockOf(*wait));
  }
  return crowds;
}

std::string objectOf(const Wait& wait, const GeneratorServices& services) {
  if (wait.space == MemorySpace::Shared) {
    return wait.variable.empty() ? "shared memory"
                                 : fmt::format("shared variable '{}'", variableName(wait.variable));
  }
  const Target target = findTarget(services.memory(), wait.address);
  if (!target.isInside()) return fmt::format("address {:#x}", wait.address);
  return fmt::format("offset {} of {}", wait.address - target.allocation->address,
                     AddressExplainer(services).describe(*target.allocation));
}

std::string reasonOf(const Wait& wait, const GeneratorServices& services) {
  switch (wait.kind) {
    case Kind::BlockBarrier:
      return fmt::format("for barrier {}, at which {} of {} threads have arrived", wait.barrier,
                         wait.arrived, wait.expected);
    case Kind::ClusterBarrier: return "for the rest of the cluster";
    case Kind::Mbarrier:
      return fmt::format("for the mbarrier in {}, which has {} of {} arrivals{}",
                         objectOf(wait, services), wait.arrived, wait.expected,
                         wait.bytesAwaited > 0 ? " and lacks " + counted(wait.bytesAwaited, "byte")
                         : wait.bytesAwaited < 0
                             ? " and has not expected " + counted(-wait.bytesAwaited, "byte")
                             : "");
    case Kind::WarpOperation:
      return fmt::format("for lanes {:#010x} of the warp", wait.members & ~wait.lanes);
    case Kind::Memory:
      return fmt::format("in a loop that reads {}, which stays {}", objectOf(wait, services),
                         wait.value);
    case Kind::Loop: break;
  }
  return "in a loop that nothing can end";
}

bool hasMemberMask(const Wait& wait) {
  if (wait.kind != Kind::WarpOperation || wait.stack.empty()) return false;
  const InstructionInfo& instruction = *wait.stack.front();
  constexpr std::string_view kOpcodes[] = {"shfl", "vote", "match", "redux", "elect"};
  return std::ranges::count(kOpcodes, instruction.opcode()) != 0 ||
         instruction.text().find("bar.warp") != std::string::npos;
}

Finding explainAbsentLanes(const Wait& wait, const LaunchInfo& launch) {
  Finding finding{
      .kind = kInvalidMask,
      .message = fmt::format("the mask of the warp operation at {} names lanes {:#010x}, which "
                             "neither come to it with that mask nor exit",
                             placeOf(wait), wait.members & ~wait.lanes),
      .notes = {
          fmt::format("by {} in kernel {}", firstThreadOf(wait, launch), kernelNameOf(launch)),
          "inside a branch, give a mask of the lanes that take it, as from __ballot_sync"}};
  addSite(finding, wait, "warp operation");
  complete(finding, launch);
  return finding;
}

}  // namespace

Finding explainStop(const LaunchInfo& launch, std::span<const Wait> threads, std::string kind,
                    std::string_view cause) {
  constexpr std::size_t kMostPlaces = 8;
  std::vector<Crowd> crowds = gather(threads);
  // Those at a barrier only wait for the others.
  std::ranges::stable_partition(
      crowds, [](const Crowd& crowd) { return crowd.first->kind >= Kind::Memory; });
  Finding finding{.kind = std::move(kind),
                  .message = fmt::format("kernel {} {}, at {}", kernelNameOf(launch), cause,
                                         placeOf(*crowds.front().first))};
  std::set<std::string> identities;
  for (const Crowd& crowd : std::span(crowds).first(std::min(crowds.size(), kMostPlaces))) {
    const Wait& wait = *crowd.first;
    if (identities.insert(identityOf(wait)).second) addSite(finding, wait, "stopped");
    finding.notes.push_back(
        fmt::format("{} of {} {} at {}; the first is {}", counted(crowd.threads, "thread"),
                    counted(crowd.blocks.size(), "block"), crowd.threads == 1 ? "was" : "were",
                    placeOf(wait), firstThreadOf(wait, launch)));
  }
  complete(finding, launch);
  return finding;
}

std::vector<Finding> explainDeadlock(const DeadlockEvent& event,
                                     const GeneratorServices& services) {
  std::vector<Finding> findings;
  Finding deadlock{.kind = kDeadlock};
  std::vector<std::string> places;
  std::set<std::string> identities;
  for (const Crowd& crowd : gather(event.waits)) {
    const Wait& wait = *crowd.first;
    const std::string place = placeOf(wait);
    if (std::ranges::count(places, place) == 0) places.push_back(place);
    if (identities.insert(identityOf(wait)).second) addSite(deadlock, wait, "wait");
    std::string note =
        fmt::format("{} of {} {} at {} {}; the first is {}", counted(crowd.threads, "thread"),
                    counted(crowd.blocks.size(), "block"), crowd.threads == 1 ? "waits" : "wait",
                    place, reasonOf(wait, services), firstThreadOf(wait, event.launch));
    if (std::ranges::count(deadlock.notes, note) == 0) deadlock.notes.push_back(std::move(note));
    if (hasMemberMask(wait)) findings.push_back(explainAbsentLanes(wait, event.launch));
  }
  deadlock.message = fmt::format("kernel {} can never finish: its threads wait at {}",
                                 kernelNameOf(event.launch), printable(joined(places), 300));
  if (event.blocksWithoutRoom != 0) {
    deadlock.notes.push_back(
        fmt::format("{} cannot start, since an H100 has no room until a waiting one ends; a grid "
                    "that waits for all its blocks needs a cooperative launch",
                    counted(event.blocksWithoutRoom, "more block")));
  }
  complete(deadlock, event.launch);
  findings.push_back(std::move(deadlock));
  return findings;
}

}  // namespace ocelot::trace
