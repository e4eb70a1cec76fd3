#pragma once

#include <atomic>
#include <cstdint>

#include "executive/hooks.h"
#include "executive/worker_pool.h"

namespace ocelot::executive {

// What the devices of a process share.
struct DeviceGroup {
  DeviceGroup(const Hooks& hooks, unsigned workers) : pool(hooks.serial() ? 1 : workers) {}

  WorkerPool pool;
  std::atomic<std::uint64_t> launches = 0;
};

}  // namespace ocelot::executive
