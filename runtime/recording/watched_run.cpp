#include "runtime/recording/watched_run.h"

#include <chrono>
#include <cstring>
#include <utility>

#include "runtime/code/function.h"
#include "runtime/device_runtime/grid.h"
#include "runtime/machine.h"
#include "runtime/memory/virtual_memory.h"

namespace ocelot::runtime {
namespace {

thread_local executive::Footprint* current = nullptr;

// These words are part of the checkpoints' format.
const char* nameOf(executive::LaunchStatus status) {
  using enum executive::LaunchStatus;
  switch (status) {
    case Success: return "";
    case IllegalAddress: return "illegal-address";
    case MisalignedAddress: return "misaligned-address";
    case InvalidProgramCounter: return "invalid-pc";
    case IllegalInstruction: return "illegal-instruction";
    case StackOverflow: return "illegal-address";  // As a GPU reports it.
    case Assert: return "assert";
    default: return "launch-failure";
  }
}

const void* mappedAt(Address address) {
  try {
    return virtualMemory().mappingAt(address).memory.get();
  } catch (const ApiError&) {
    return nullptr;
  }
}

std::optional<executive::Footprint> footprintFor(const KernelLaunch& kernel,
                                                 LaunchRecording* recording) {
  if (recording == nullptr) return std::nullopt;
  return std::make_optional<executive::Footprint>(machine().memory, kernel.function->device(),
                                                  *recording, mappedAt);
}

// Other code for the same kernel may use buffers that this code leaves alone.
void mentionArguments(executive::Footprint& footprint, const executive::Launch& launch) {
  for (std::size_t at = 0; at + sizeof(Address) <= launch.parameters.size();
       at += sizeof(Address)) {
    Address address = 0;
    std::memcpy(&address, &launch.parameters[at], sizeof address);
    if (machine().memory.isDeviceAddress(address)) footprint.mention(address);
  }
}

}  // namespace

WatchedRun::WatchedRun(const KernelLaunch& kernel, LaunchRecording* recording,
                       std::span<const HeapCall> heapCalls)
    : kernel_(kernel),
      footprint_(footprintFor(kernel, recording)),
      watch_(footprint(), heapCalls) {}

executive::Footprint* WatchedRun::currentFootprint() { return current; }

executive::LaunchResult WatchedRun::run(StickyError& error, bool takesAllMemory) {
  if (footprint_) mentionArguments(*footprint_, kernel_.launch);
  if (takesAllMemory || !machine().device(kernel_.function->device()).tellsWatch()) {
    watch_.takeEverything();
  }
  KernelLaunch watched = kernel_;
  watched.launch.watch = &watch_;
  struct Scope {
    executive::Footprint* outer;
    ~Scope() { current = outer; }
  } const scope{std::exchange(current, footprint())};

  const auto start = std::chrono::steady_clock::now();
  executive::LaunchResult result = runWithDescendants(watched, error);
  outcome.nanoseconds = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  outcome.failure = nameOf(result.status);
  return result;
}

std::vector<BufferInfo> WatchedRun::finishMemory() {
  watch_.describe(outcome);
  if (!footprint_) return {};
  executive::Footprint::Summary summary = footprint_->finish(outcome.failure.empty());
  if (summary.changedByHost) outcome.obstacle = "the host changed memory that it was reading";
  if (summary.escapedWatch && footprint_->polls() && outcome.doubt.empty()) {
    outcome.doubt = "it may wait for the host, and uses too much of the host's memory to tell";
  }
  return std::move(summary.buffers);
}

}  // namespace ocelot::runtime
