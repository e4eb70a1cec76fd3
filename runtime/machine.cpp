#include "runtime/machine.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "ocelot/trace/generator.h"
#include "runtime/call.h"
#include "runtime/device_runtime/entry_points.h"
#include "runtime/graphs/condition.h"
#include "runtime/memory/allocations.h"
#include "runtime/streams/thread_pool.h"
#include "support/configuration.h"
#include "support/diagnostics.h"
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

}  // namespace

Machine::Machine() {
  const Configuration& settings = configuration();
  trace::installGenerators(settings, memory, hooks);
  device = executive::makeEmulatedDevice(memory, hooks, {settings.workers, settings.seed});
  device->defineExternal("cudaGraphSetConditional", setConditionFromDevice);
  defineDeviceRuntime(*device);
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

void Machine::flushOutput() {
  const std::string text = device->takeOutput();
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

HostStack Machine::hostStack() const {
  return hooks.wants(Events::Allocations) ? trace::captureHostStack() : HostStack{};
}

}  // namespace ocelot::runtime
