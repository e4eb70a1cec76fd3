#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

#include "executive/emulated/machine/code.h"
#include "executive/hooks.h"
#include "executive/launch_result.h"

namespace ocelot {
struct LaunchInfo;
}
namespace ocelot::executive {
class DeviceMemory;
struct Launch;
}  // namespace ocelot::executive

namespace ocelot {
struct Wait;
}

namespace ocelot::emulated {

// Unwinds a worker out of a launch that has failed. It never leaves the device.
struct LaunchAborted {};

// What all workers of one launch share.
struct LaunchState {
  const executive::Launch& request;
  const DecodedKernel& code;
  executive::DeviceMemory& memory;
  const executive::Hooks& hooks;
  const LaunchInfo& info;
  Dim3 clusterShape, clusterGrid;
  std::uint64_t stackBytes = 0;
  std::uint64_t seed = 0;
  bool checked = false;        // Whether a generator takes faults, so that bounds are exact.
  Address gridWorkspace = 0;   // What a cooperative launch's grid synchronises through.
  bool watchesSync = false;    // Whether a generator takes Events::SyncFaults.
  bool hasPools = false;       // Whether the application has marked a pool.
  std::vector<Bounds> bounds;  // Of each of the code's objects.

  std::atomic<bool> aborted = false;
  std::atomic<std::uint64_t> faults = 0;
  std::mutex mutex;
  executive::LaunchResult result;
  std::shared_ptr<std::vector<Wait>> waits;  // In a deadlock.

  // The first failure is the launch's result.
  void recordFailure(executive::LaunchStatus status, std::string message) {
    const std::lock_guard lock(mutex);
    if (result.status == executive::LaunchStatus::Success) result = {status, std::move(message)};
  }
  [[noreturn]] void abort() {
    aborted = true;
    throw LaunchAborted{};
  }
};

}  // namespace ocelot::emulated
