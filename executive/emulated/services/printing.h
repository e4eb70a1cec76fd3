// printf and assert in kernels.
#pragma once

#include <mutex>
#include <string>

#include "executive/emulated/services/host_call.h"

namespace ocelot::emulated {

// Thread-safe.
class PrintBuffer {
 public:
  void callPrintf(HostCall& call);
  std::string take();
  void setCapacity(std::uint64_t bytes) { capacity_ = bytes; }

 private:
  std::mutex mutex_;
  std::string text_;
  std::atomic<std::uint64_t> capacity_ = executive::DeviceLimits{}.printfBytes;
};

void callAssertFail(HostCall& call);

}  // namespace ocelot::emulated
