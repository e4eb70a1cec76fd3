#pragma once

#include <memory>
#include <type_traits>

#include "executive/device.h"
#include "runtime/api.h"

namespace ocelot::runtime {

// What all contexts of a process share. It is made at the first real CUDA call and never
// destroyed, so static destructors can use it.
class Machine {
 public:
  static void start();
  // Also false in the child of a fork that came after start(): as on a GPU, it has no CUDA.
  static bool started();
  static bool forked();

  executive::Hooks hooks;
  executive::DeviceMemory memory{hooks};
  std::unique_ptr<executive::Device> device;
  bool launchesBlock = false;

  // Writes what kernels have printed to stdout.
  void flushOutput();
  // Empty unless a generator wants to know where memory is allocated and freed.
  HostStack hostStack() const;

 private:
  Machine();
};

// Only after Machine::start().
Machine& machine();

inline void requireDevice(int ordinal) { require(ordinal == 0, CUDA_ERROR_INVALID_DEVICE); }

template <class Event>
void raise(Events kind, void (Generator::*callback)(const Event&),
           const std::type_identity_t<Event>& event) {
  const executive::Hooks& hooks = machine().hooks;
  if (hooks.wants(kind)) hooks.emit(kind, callback, event);
}

}  // namespace ocelot::runtime
