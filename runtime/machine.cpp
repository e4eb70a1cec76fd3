#include "runtime/machine.h"

#include <pthread.h>

#include <fmt/core.h>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <numeric>

#include "executive/device_group.h"
#include "executive/llvm/stepping/follower.h"
#include "executive/memory/gdb_view.h"
#include "ocelot/trace/generator.h"
#include "runtime/call.h"
#include "runtime/device_runtime/entry_points.h"
#include "runtime/graphs/condition.h"
#include "runtime/memory/allocations.h"
#include "runtime/recording/recording.h"
#include "runtime/stopping.h"
#include "runtime/streams/thread_pool.h"
#include "runtime/visible_devices.h"
#include "support/configuration.h"
#include "support/diagnostics.h"
#include "support/text.h"
#include "trace/checkpoint/capture.h"
#include "trace/session.h"

namespace ocelot::runtime {
namespace {

std::atomic<Machine*> instance = nullptr;
bool isForkedChild = false;

// Work that the program did not wait for gets a moment to finish, for the sake of its output and
// its findings. It may be waiting for the host, so the moment is short.
void finishAtExit() {
  static bool abandoned = false;
  if (!Machine::started()) return;
  if (!abandoned && !thisCall().inCallback && !waitForIdleThreads(std::chrono::seconds(2))) {
    abandoned = true;
    printWarning("the program ended while the device was busy; the rest of that work did not run");
  }
  machine().flushOutput();
}

// A handler that a destructor adds runs after the destructors of all libraries.
[[gnu::destructor]] void finishLast() {
  finishAtExit();
  if (!Machine::started() || !machine().hooks.wants(Events::Contexts)) return;
  on_exit([](int, void*) { allocations().announceEnd(nullptr); }, nullptr);
}

bool blockingIsRequested() {
  const char* value = std::getenv("CUDA_LAUNCH_BLOCKING");
  return value != nullptr && std::atoi(value) != 0;
}

std::vector<VisibleDevice> chooseDevices(const Configuration& settings) {
  std::vector<unsigned> slots(settings.devices.size() * settings.deviceCount);
  std::iota(slots.begin(), slots.end(), 0);
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) {
    slots = visibleSlots(list, slots.size());
    if (slots.empty()) {
      fail(CUDA_ERROR_NO_DEVICE,
           fmt::format("CUDA_VISIBLE_DEVICES='{}' hides every device", printable(list)));
    }
  }
  std::vector<VisibleDevice> devices;
  devices.reserve(slots.size());
  for (const unsigned slot : slots) {
    devices.push_back({settings.devices[slot / settings.deviceCount], slot});
  }
  return devices;
}

}  // namespace

Machine::Machine()
    : devices(chooseDevices(configuration())),
      memory(hooks, devices.size(), configuration().memoryBytes) {
  const Configuration& settings = configuration();
  trace::installGenerators(settings, memory, hooks);
  if (executive::isUnderGdb()) hooks.add(jit::stepping::makeFollower(hooks.wants(Events::Faults)));
  executive::DeviceOptions options{
      .seed = settings.seed,
      .group = std::make_shared<executive::DeviceGroup>(hooks, settings.workers)};
  for (VisibleDevice& device : devices) {
    device.executor = executive::makeDevice(device.kind, memory, hooks, options);
    device.executor->defineExternal("cudaGraphSetConditional", setConditionFromDevice);
    defineDeviceRuntime(*device.executor);
    ++options.ordinal;
  }
  setLaunchRecorder(checkpoint::processRecorder(settings));
  stopEndlessLaunches();
  launchesBlock = !settings.asynchronousLaunch || blockingIsRequested();
}

void Machine::start() {
  if (started()) return;
  if (isForkedChild) {
    fail(CUDA_ERROR_NOT_INITIALIZED,
         "CUDA cannot be used in a process that was forked after its parent's first CUDA call");
  }
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (started()) return;
  try {
    instance = new Machine;
  } catch (const Error& error) {
    fail(CUDA_ERROR_NOT_INITIALIZED, error.what());
  }
  pthread_atfork(nullptr, nullptr, [] {
    isForkedChild = true;
    instance = nullptr;
  });
  // Once before the application's static objects go, and again after their destructors.
  std::atexit(finishAtExit);
}

bool Machine::started() { return instance.load(std::memory_order_acquire) != nullptr; }

bool Machine::forked() { return isForkedChild; }

Machine& machine() { return *instance.load(std::memory_order_acquire); }

unsigned requireDevice(int ordinal, CUresult otherwise) {
  require(static_cast<unsigned>(ordinal) < machine().devices.size(), otherwise);
  return ordinal;
}

void Machine::flushOutput() {
  std::string text;
  for (const VisibleDevice& device : devices) text += device.executor->takeOutput();
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

HostStack Machine::hostStack() const {
  return hooks.wants(Events::Allocations) ? trace::captureHostStack() : HostStack{};
}

}  // namespace ocelot::runtime
