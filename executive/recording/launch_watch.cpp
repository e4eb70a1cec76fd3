#include "executive/recording/launch_watch.h"

#include <set>
#include <tuple>

#include "executive/device.h"
#include "executive/memory/device_heap.h"
#include "executive/recording/clock_flow.h"
#include "executive/recording/footprint.h"
#include "executive/recording/texture_properties.h"
#include "executive/texture/object_table.h"

namespace ocelot::executive {
namespace {

using CallKey = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>;

CallKey keyOf(const HeapCall& call) { return {call.block, call.thread, call.size}; }

}  // namespace

struct LaunchWatch::State {
  static constexpr std::size_t kRecentObjects = 64;

  std::mutex mutex;
  std::map<std::uint64_t, texture::Descriptor> objects;
  std::array<std::atomic<std::uint64_t>, kRecentObjects> recentObjects{};  // Read without the lock.
  std::vector<HeapCall> heapCalls;
  std::multimap<CallKey, Address> script;  // Each thread's calls are in order.
  std::set<const ptx::Body*> clockReaders;
  std::atomic<bool> orderMatters = false, readsGridId = false;
  std::atomic<bool> usesUnseenHeap = false, mayUseUnseenHeap = false;

  std::optional<Address> takeScripted(const HeapCall& call) {
    const auto next = script.lower_bound(keyOf(call));
    if (next == script.end() || next->first != keyOf(call)) return std::nullopt;
    return script.extract(next).mapped();
  }
};

LaunchWatch::LaunchWatch(Footprint* footprint, std::span<const HeapCall> script)
    : footprint_(footprint), state_(std::make_unique<State>()) {
  for (const HeapCall& call : script) state_->script.emplace(keyOf(call), call.address);
}

LaunchWatch::~LaunchWatch() = default;

void LaunchWatch::gridBegins(bool polls, bool orderMatters) {
  if (polls && footprint_ != nullptr) footprint_->setPolling();
  if (orderMatters) state_->orderMatters = true;
}

const PageTable& LaunchWatch::pages(const PageTable& all) const {
  return footprint_ != nullptr ? footprint_->windows() : all;
}

void LaunchWatch::access(const Address* addresses, LaneMask lanes, std::uint32_t bytes,
                         AccessKind kind, const InstructionInfo& instruction) {
  if (footprint_ != nullptr) footprint_->touchLanes(addresses, lanes, bytes, {kind, &instruction});
}

// Surfaces are accessed like any memory, but texture units read around the page table.
void LaunchWatch::useObject(std::uint64_t handle, const texture::Descriptor& object) {
  std::atomic<std::uint64_t>& recent = state_->recentObjects[handle % State::kRecentObjects];
  if (footprint_ == nullptr || recent == handle) return;
  const std::lock_guard lock(state_->mutex);
  if (state_->objects.try_emplace(handle, object).second) {
    const texture::Image& image = object.image;
    footprint_->mention(image.address);
    if (object.kind == texture::ObjectKind::Texture) {
      const std::uint64_t row = std::uint64_t{image.size[0]} * image.format.bytes();
      footprint_->touch(image.address, std::max(row, image.level(image.levels).offset), {});
    }
  }
  recent = handle;
}

void LaunchWatch::readsClock(const ptx::Body& function) {
  if (footprint_ == nullptr) return;
  const std::lock_guard lock(state_->mutex);
  state_->clockReaders.insert(&function);
}

void LaunchWatch::readsGridId() { state_->readsGridId = true; }

void LaunchWatch::usesUnseenHeap() { state_->usesUnseenHeap = true; }

void LaunchWatch::mayUseUnseenHeap() { state_->mayUseUnseenHeap = true; }

void LaunchWatch::takeEverything() {
  if (footprint_ == nullptr) return;
  footprint_->touchEverything();
  for (const auto& [handle, object] : texture::objectTable().all()) useObject(handle, object);
}

void LaunchWatch::describe(LaunchOutcome& outcome) const {
  const std::lock_guard lock(state_->mutex);
  for (const auto& [handle, object] : state_->objects) {
    outcome.textures.push_back({handle, propertiesOf(object)});
  }
  outcome.heapCalls = state_->heapCalls;
  if (state_->readsGridId) outcome.obstacle = "it reads %gridid, which counts the host's launches";
  if (state_->usesUnseenHeap)
    outcome.obstacle = "it uses the GPU's own heap, which is not captured";
  for (const ptx::Body* function : state_->clockReaders) {
    if (resultsDependOnClock(*function)) outcome.obstacle = "its results depend on a clock";
  }
  if (state_->mayUseUnseenHeap)
    outcome.doubt = "an earlier kernel used the GPU's own heap, which is not captured";
  if (state_->orderMatters) {
    outcome.doubt = "its blocks ran side by side, and their order may matter (see --workers)";
  }
}

Address mallocInKernel(DeviceHeap& heap, const ExternalCall& call, std::uint64_t size,
                       std::uint64_t capacity) {
  const Launch& launch = call.launch();
  if (launch.watch == nullptr) return heap.allocate(size, capacity);
  LaunchWatch::State& state = *launch.watch->state_;
  HeapCall made{launch.grid.indexOf(call.block()), launch.block.indexOf(call.thread()), size};
  const std::lock_guard lock(state.mutex);
  const std::optional<Address> scripted = state.takeScripted(made);
  if (scripted != Address{0}) made.address = heap.allocateZeroed(size, capacity, scripted);
  state.heapCalls.push_back(made);
  if (Footprint* const footprint = launch.watch->footprint_) {
    footprint->mention(made.address, Lifetime::Allocated);
  }
  return made.address;
}

bool freeInKernel(DeviceHeap& heap, const ExternalCall& call, Address address) {
  const LaunchWatch* const watch = call.launch().watch;
  if (watch != nullptr && watch->footprint_ != nullptr) watch->footprint_->mention(address);
  return heap.free(address);
}

}  // namespace ocelot::executive
