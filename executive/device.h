#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "executive/hooks.h"
#include "executive/launch.h"
#include "executive/launch_result.h"
#include "executive/memory/device_memory.h"
#include "executive/module.h"

namespace ocelot::executive {

class DeviceHeap;
struct DeviceGroup;

// Needs of a kernel that show only once it is decoded, with all that it calls.
struct KernelResources {
  std::uint32_t staticSharedBytes = 0;
  std::uint32_t localBytes = 0;
  bool mayWait = false;  // It has a loop that may be waiting for other work.
};

struct DeviceLimits {
  std::uint64_t stackBytes = 1024;
  std::uint64_t printfBytes = 8650752;
  std::uint64_t heapBytes = std::uint64_t{8} << 20;
  std::uint64_t pendingLaunches = 2048;  // From kernels.
};

// One thread's call of a function that the program declares and the host defines.
class ExternalCall {
 public:
  virtual ~ExternalCall() = default;
  virtual const Launch& launch() const = 0;
  virtual Dim3 block() const = 0;
  virtual Dim3 thread() const = 0;
  virtual std::vector<std::byte> argumentBytes(std::size_t index) const = 0;
  virtual std::uint64_t argument(std::size_t index) const = 0;  // Zero-extended.
  virtual void setResult(std::uint64_t value) = 0;
  // Access through the thread's generic addresses. A bad one is a fault, and gives false.
  virtual bool read(Address address, std::span<std::byte> bytes) = 0;
  virtual bool write(Address address, std::span<const std::byte> bytes) = 0;
};
using ExternalFunction = std::function<void(ExternalCall&)>;

// Runs kernels. Thread-safe.
class Device {
 public:
  virtual ~Device() = default;

  // Makes the kernel ready to run; cheap after the first call. Throws Error, which names the
  // unsupported instruction or undefined function and where it is used.
  virtual KernelResources prepare(Kernel& kernel) = 0;
  // Runs a prepared kernel to its end. The calling thread is one of the workers, so a small launch
  // wakes no other. Launches from several threads all make progress, even with one worker.
  virtual LaunchResult run(const Launch& launch) = 0;
  // Whether it tells Launch::watch what is touched. If not, all memory has to be recorded.
  virtual bool tellsWatch() const { return false; }

  // What kernels have printed since the last call: the host writes it to stdout when it
  // synchronises. A failed assert goes to stderr by itself.
  virtual std::string takeOutput() = 0;

  // The heap behind malloc and free in kernels.
  virtual DeviceHeap& heap() = 0;
  virtual DeviceLimits limits() const = 0;
  virtual void setLimits(const DeviceLimits& limits) = 0;
  // Frees what kernels allocated, and restores the limits. No launch may be running.
  virtual void reset() = 0;
  // vprintf, malloc, free and __assertfail are built in. Define others before the first prepare().
  virtual void defineExternal(std::string name, ExternalFunction function) = 0;
};

struct DeviceOptions {
  unsigned workers = 0;    // 0 means one for each available core.
  std::uint64_t seed = 0;  // 0 runs a block's warps in order; another number shuffles them.
  unsigned ordinal = 0;    // Its number in DeviceMemory.
  std::shared_ptr<DeviceGroup> group;  // If null, it has `workers` threads to itself.
};

// Makes the device that the configuration calls `name`. Throws Error if there is none.
std::unique_ptr<Device> makeDevice(std::string_view name, DeviceMemory& memory, const Hooks& hooks,
                                   const DeviceOptions& options);

std::unique_ptr<Device> makeEmulatedDevice(DeviceMemory& memory, const Hooks& hooks,
                                           const DeviceOptions& options);

// Throws Error unless the interpreter has every instruction of this function, in its given form.
// It needs no device and no memory.
void checkSupported(const ptx::Program& program, const ptx::Definition& function);

}  // namespace ocelot::executive
