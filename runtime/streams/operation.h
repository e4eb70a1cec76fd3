// The units of work in streams and graphs. Each was validated when it was made.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "executive/device.h"
#include "runtime/streams/region.h"

namespace ocelot {
class LibraryWork;
enum class WorkKind : std::uint8_t;
}  // namespace ocelot

namespace ocelot::runtime {

class Function;

// A context's first fault. From then on its work is skipped and its calls return this error.
class StickyError {
 public:
  CUresult get() const { return status_; }
  void set(CUresult status) {
    CUresult none = CUDA_SUCCESS;
    status_.compare_exchange_strong(none, status);
  }
  void clear() { status_ = CUDA_SUCCESS; }
  void check() const { require(get() == CUDA_SUCCESS, get()); }

 private:
  std::atomic<CUresult> status_ = CUDA_SUCCESS;
};

struct KernelLaunch {
  std::shared_ptr<Function> function;
  executive::Launch launch;
  const void* namedBy = nullptr;  // The handle or host function that the application gave.
};

struct HostCall {
  CUhostFn function;
  void* argument;
};

// Writes to, and waits for, single words of memory.
struct WordOperations {
  std::vector<CUstreamBatchMemOpParams> steps;
};

// What a library computes on the host in place of a kernel.
struct LibraryCall {
  struct Shared {
    std::function<void(LibraryWork&)> run;
    HostStack calledAt;  // Empty unless a generator watches streams.
  };
  const char* name;
  unsigned device;
  std::shared_ptr<const Shared> shared;
};

// The runtime's own work. It runs even after a fault, and cannot be captured.
using Task = std::function<void(StickyError&)>;

// A task that generators hear of as work.
struct NamedTask {
  WorkKind kind;
  Task run;  // May be empty.
  Address address = 0;
  std::uint64_t bytes = 0;
};

using Operation =
    std::variant<KernelLaunch, Copy, Fill, HostCall, WordOperations, LibraryCall, Task, NamedTask>;

inline bool isTask(const Operation& operation) {
  return std::holds_alternative<Task>(operation) || std::holds_alternative<NamedTask>(operation);
}

// How generators know an operation: see WorkEvent. The id is 0 if none is watching.
struct WorkTag {
  std::uint64_t id = 0, stream = 0;
  int device = 0;
  bool nested = false;
  const char* call = "";
  const HostStack* addedAt = nullptr;
};

// The id of the work that this thread is running, or 0.
std::uint64_t runningWork();

// Throws nothing: a failure becomes the sticky error. With no tag, the operation is part of the
// work that is running.
void execute(const Operation& operation, StickyError& error, WorkTag tag = {});

// Runs the application's code, in which CUDA calls are not permitted.
void runCallback(const std::function<void()>& callback);

}  // namespace ocelot::runtime
