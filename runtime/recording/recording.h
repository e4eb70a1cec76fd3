// Gives launches to the process's LaunchRecorder, if it has one.
#pragma once

#include <memory>

#include "runtime/streams/operation.h"

namespace ocelot {
class LaunchRecorder;
}

namespace ocelot::runtime {

class Turn;

// Before the first launch. The recorder must never be destroyed.
void setLaunchRecorder(LaunchRecorder* recorder);

// runWithDescendants, for a launch from the host.
executive::LaunchResult runAndRecord(const KernelLaunch& kernel, StickyError& error);

// Lives while a stream reads or writes memory itself.
class MemoryWork {
 public:
  // Work that does not know yet what it will touch.
  MemoryWork();
  explicit MemoryWork(const Copy& copy);
  explicit MemoryWork(const Fill& fill);
  // One word, which a running kernel may be waiting for.
  MemoryWork(Address address, std::uint64_t size);
  ~MemoryWork();

 private:
  void begin(const Region& destination, const Region* source, const Extent& extent, bool waits);

  std::unique_ptr<Turn> turn_;
};

}  // namespace ocelot::runtime
