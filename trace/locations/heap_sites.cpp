#include "trace/locations/heap_sites.h"

#include "trace/locations/kernel_frames.h"

namespace ocelot::trace {
namespace {

constexpr std::size_t kMostFreedBlocks = 16384;
constexpr std::size_t kMostCallers = 7;

}  // namespace

void HeapSites::add(const HeapEvent& event) {
  const std::vector stack = callStack(event.instruction, event.caller, kMostCallers);
  const std::lock_guard lock(mutex_);
  Frames& frames = frames_[event.launch.id][stack];
  if (!frames) {
    frames = std::make_shared<std::vector<SourceLocation>>(
        kernelFrames(stack, event.freed ? "freed" : "allocated"));
  }
  if (!event.freed) {
    blocks_[event.address] = {frames, nullptr};
    return;
  }
  blocks_[event.address].freed = frames;
  freedOrder_.push_back(event.address);
  if (freedOrder_.size() <= kMostFreedBlocks) return;
  if (const auto oldest = blocks_.find(freedOrder_.front());
      oldest != blocks_.end() && oldest->second.freed) {
    blocks_.erase(oldest);
  }
  freedOrder_.pop_front();
}

void HeapSites::launchEnds(const LaunchInfo& launch) {
  const std::lock_guard lock(mutex_);
  frames_.erase(launch.id);
}

std::vector<SourceLocation> HeapSites::find(Address block, Frames History::* which) const {
  const std::lock_guard lock(mutex_);
  const auto history = blocks_.find(block);
  if (history == blocks_.end() || !(history->second.*which)) return {};
  return *(history->second.*which);
}

std::vector<SourceLocation> HeapSites::allocatedAt(Address block) const {
  return find(block, &History::allocated);
}

std::vector<SourceLocation> HeapSites::freedAt(Address block) const {
  return find(block, &History::freed);
}

}  // namespace ocelot::trace
