#include "trace/sync_checker/misuses.h"

#include <fmt/core.h>

#include "trace/sync_checker/sites.h"

namespace ocelot::trace {
namespace {

struct Verdict {
  const char* kind;
  std::string message, advice;
};

Verdict verdictOn(const SyncFaultEvent& event) {
  const ThreadSite& site = event.site;
  const std::string here = placeOf(site);
  const std::string there = event.other != nullptr ? placeOf(*event.other) : "";
  switch (event.fault) {
    case SyncFault::DivergentBarrier:
      return {
          kBarrierDivergence,
          here == there
              ? fmt::format("threads of one block reach the barrier at {} by different ways", here)
              : fmt::format("threads of one block meet from different barriers, at {} and at {}",
                            there, here),
          "all threads of a block must reach the same __syncthreads(): move it out of the "
          "branch, or give the loop the same number of rounds in every thread"};
    case SyncFault::BarrierCountsDiffer:
      return {kInvalidBarrier,
              fmt::format("a barrier is told to expect {} threads at {}, but {} at {}",
                          event.otherValue, there, event.value, here),
              "all that use a barrier at one time must give the same count, and other groups need "
              "another barrier number"};
    case SyncFault::LaneOutsideMask:
      return {kInvalidMask,
              fmt::format("lanes {:#010x} run the warp operation at {} with the mask {:#010x}, "
                          "which leaves them out",
                          site.lanes, here, event.value),
              "each lane must be in the mask that it gives"};
    case SyncFault::MasksDiffer:
      return {kInvalidMask,
              fmt::format("lanes {:#010x} run the warp operation at {} with the mask {:#010x}, but "
                          "lanes {:#010x} of that mask give {:#010x}",
                          site.lanes, here, event.value, event.other->lanes, event.otherValue),
              "all lanes in a mask must give that same mask"};
    case SyncFault::MbarrierNotInitialized:
      return {kInvalidBarrier, fmt::format("the mbarrier used at {} is not initialised", here),
              "one thread must call init(), and the others wait for that at __syncthreads(); it "
              "may not be used after it is destroyed"};
    case SyncFault::MbarrierCountOutOfRange:
      return {
          kInvalidBarrier,
          fmt::format("an mbarrier is initialised at {} to expect {} arrivals", here, event.value),
          "the count must lie between 1 and 1,048,575"};
    case SyncFault::MbarrierOverflow:
      return {kInvalidBarrier,
              fmt::format("an mbarrier gets more arrivals or bytes at {} than its phase can take",
                          here),
              "its count must be the number of arrivals in each phase"};
    case SyncFault::ClusterArrivesTwice:
      return {kInvalidBarrier,
              fmt::format("a thread arrives at the cluster's barrier at {} for the second time "
                          "without waiting",
                          here),
              "each barrier_arrive() needs its barrier_wait() before the next"};
    case SyncFault::ClusterWaitsWithoutArrival: break;
  }
  return {kInvalidBarrier,
          fmt::format("a thread waits at the cluster's barrier at {} without having arrived", here),
          "each barrier_wait() needs a barrier_arrive() before it"};
}

}  // namespace

std::optional<Finding> explainMisuse(const SyncFaultEvent& event) {
  if (event.fault == SyncFault::DivergentBarrier &&
      identityOf(event.site) == identityOf(*event.other))
    return std::nullopt;

  Verdict verdict = verdictOn(event);
  Finding finding{.kind = verdict.kind, .message = std::move(verdict.message)};
  const bool ofMask = finding.kind == kInvalidMask;
  std::string who = "by " + firstThreadOf(event.site, event.launch);
  if (event.other != nullptr && !ofMask) {
    addSite(finding, *event.other, "barrier");
    who = fmt::format("by {}, and then {},", firstThreadOf(*event.other, event.launch), who);
  }
  addSite(finding, event.site, ofMask ? "warp operation" : "barrier");
  finding.notes = {fmt::format("{} in kernel {}", who, kernelNameOf(event.launch)),
                   std::move(verdict.advice)};
  complete(finding, event.launch);
  return finding;
}

}  // namespace ocelot::trace
