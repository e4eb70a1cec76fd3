#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "executive/device.h"
#include "runtime/api.h"

namespace ocelot::runtime {

// A device that the application sees. Its ordinal is its place in Machine::devices.
struct VisibleDevice {
  std::string kind;  // As the configuration calls it.
  unsigned slot;     // Its ordinal if CUDA_VISIBLE_DEVICES were not set.
  std::unique_ptr<executive::Device> executor;
};

// What all contexts of a process share. It is made at the first real CUDA call and never
// destroyed, so static destructors can use it.
class Machine {
 public:
  static void start();
  // Also false in the child of a fork that came after start(): as on a GPU, it has no CUDA.
  static bool started();
  static bool forked();

  executive::Hooks hooks;
  std::vector<VisibleDevice> devices;
  executive::DeviceMemory memory;
  bool launchesBlock = false;

  executive::Device& device(unsigned ordinal) const { return *devices[ordinal].executor; }

  // Writes what kernels have printed to stdout.
  void flushOutput();
  // Empty unless a generator wants to know where memory is allocated and freed.
  HostStack hostStack() const;

 private:
  Machine();
};

// Only after Machine::start().
Machine& machine();

// Fails unless it is a device's ordinal, and returns it.
unsigned requireDevice(int ordinal, CUresult otherwise = CUDA_ERROR_INVALID_DEVICE);

template <class Event>
void raise(Events kind, void (Generator::*callback)(const Event&),
           const std::type_identity_t<Event>& event) {
  const executive::Hooks& hooks = machine().hooks;
  if (hooks.wants(kind)) hooks.emit(kind, callback, event);
}

}  // namespace ocelot::runtime
