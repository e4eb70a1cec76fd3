#pragma once

#include <optional>
#include <span>

#include "executive/recording/footprint.h"
#include "executive/recording/launch_watch.h"
#include "runtime/streams/operation.h"

namespace ocelot::runtime {

// One launch, with all that it launches, under the eyes of a recording.
class WatchedRun {
 public:
  // With no recording, memory is not watched. Calls of malloc get the addresses in `heapCalls`.
  WatchedRun(const KernelLaunch& kernel, LaunchRecording* recording,
             std::span<const HeapCall> heapCalls = {});

  executive::LaunchResult run(StickyError& error, bool takesAllMemory = false);
  // Hands the rest of memory to the recording, and completes the outcome.
  std::vector<BufferInfo> finishMemory();

  // That of the run which the calling thread is in, if any.
  static executive::Footprint* currentFootprint();
  executive::Footprint* footprint() { return footprint_ ? &*footprint_ : nullptr; }

  LaunchOutcome outcome;

 private:
  const KernelLaunch& kernel_;
  std::optional<executive::Footprint> footprint_;
  executive::LaunchWatch watch_;
};

}  // namespace ocelot::runtime
