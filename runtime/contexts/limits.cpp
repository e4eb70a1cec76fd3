#include "runtime/contexts/limits.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "executive/memory/mapping.h"
#include "ptx/limits.h"
#include "runtime/machine.h"
#include "runtime/properties.h"

namespace ocelot::runtime {
namespace {

constexpr std::size_t kLeastPrintfBytes = std::size_t{512} << 10;
constexpr std::size_t kLeastHeapBytes = std::size_t{4} << 20;
constexpr std::size_t kMostFetchBytes = 128;

std::mutex mutex;

// Those that differ from the defaults.
std::set<const Limits*>& changed() {
  static auto& instance = *new std::set<const Limits*>;
  return instance;
}

void requireKnown(CUlimit which) {
  require(static_cast<unsigned>(which) < CU_LIMIT_MAX);
  require(which <= CU_LIMIT_PERSISTING_L2_CACHE_SIZE && which != CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH,
          CUDA_ERROR_UNSUPPORTED_LIMIT);
}

std::size_t granted(CUlimit which, std::size_t value) {
  switch (which) {
    case CU_LIMIT_STACK_SIZE:
      require(value <= ptx::kMostLocalBytes);
      return executive::alignUp(value, 16);
    case CU_LIMIT_PRINTF_FIFO_SIZE:
      return executive::alignUp(std::max(value, kLeastPrintfBytes), 256);
    case CU_LIMIT_MALLOC_HEAP_SIZE:
      return executive::alignUp(std::max(value, kLeastHeapBytes), 65536);
    case CU_LIMIT_MAX_L2_FETCH_GRANULARITY: require(value <= kMostFetchBytes); return value;
    case CU_LIMIT_PERSISTING_L2_CACHE_SIZE:
      require(value <= deviceSize(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE));
      return value;
    default: return value;
  }
}

}  // namespace

Limits::Limits(unsigned device) : device_(device) {}

Limits::~Limits() {
  const std::lock_guard lock(mutex);
  changed().erase(this);
}

Limits::Values Limits::defaults() {
  const executive::DeviceLimits device;
  Values values{};
  values[CU_LIMIT_STACK_SIZE] = device.stackBytes;
  values[CU_LIMIT_PRINTF_FIFO_SIZE] = device.printfBytes;
  values[CU_LIMIT_MALLOC_HEAP_SIZE] = device.heapBytes;
  values[CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = device.pendingLaunches;
  values[CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64;
  values[CU_LIMIT_PERSISTING_L2_CACHE_SIZE] =
      std::min<std::size_t>(9830400, deviceSize(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE));
  return values;
}

std::size_t Limits::get(CUlimit which) const {
  requireKnown(which);
  const std::lock_guard lock(mutex);
  return values_[which];
}

void Limits::set(CUlimit which, std::size_t value) {
  requireKnown(which);
  const std::lock_guard lock(mutex);
  values_[which] = granted(which, value);
  changed().insert(this);
  updateDevice();
}

void Limits::reset() {
  const std::lock_guard lock(mutex);
  values_ = defaults();
  if (changed().erase(this) != 0) updateDevice();
}

void Limits::updateDevice() const {
  Values largest{};
  for (const Limits* limits : changed()) {
    if (limits->device_ != device_) continue;
    std::ranges::transform(largest, limits->values_, largest.begin(), std::ranges::max);
  }
  if (largest == Values{}) largest = defaults();
  machine().device(device_).setLimits(
      {largest[CU_LIMIT_STACK_SIZE], largest[CU_LIMIT_PRINTF_FIFO_SIZE],
       largest[CU_LIMIT_MALLOC_HEAP_SIZE], largest[CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT]});
}

}  // namespace ocelot::runtime
