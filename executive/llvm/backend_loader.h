#pragma once

#include <mutex>
#include <string>

#include "executive/llvm/backend.h"

namespace ocelot::jit {

// Why nothing can be compiled on this machine or with this build; empty if it can. Loads nothing.
const std::string& whyUnavailable();
// Changes when the code that a plan gives might: with the CPU, and with the build.
std::string backendIdentity();

bool isBackendLoaded();

// One thread's turn with LLVM. `exit` waits for it to end.
class BackendUse {
 public:
  // Throws Error if LLVM cannot be loaded, or the process is exiting.
  BackendUse();
  BackendUse(const BackendUse&) = delete;
  BackendUse& operator=(const BackendUse&) = delete;

  Backend* operator->() const { return backend_; }

 private:
  std::lock_guard<std::recursive_mutex> lock_;
  Backend* backend_ = nullptr;
};

}  // namespace ocelot::jit
