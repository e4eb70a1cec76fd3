#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "executive/device.h"
#include "runtime/object.h"

namespace ocelot::runtime {

// A kernel in one context, with the attributes that the application has set. Thread-safe.
class Function final : public Handled<Function, CUfunction> {
 public:
  Function(std::shared_ptr<executive::Module> code, executive::Kernel& kernel, CUmodule module);

  executive::Kernel& kernel() const { return kernel_; }
  unsigned device() const { return code_->device(); }
  CUmodule module() const { return module_; }

  // Decodes the kernel at the first call. If it cannot run, says why and fails, each time.
  const executive::KernelResources& prepare();
  bool prepared() const { return prepared_; }

  std::uint32_t maxThreads() const;
  std::uint32_t maxDynamicSharedBytes();
  std::uint32_t maxClusterBlocks() const;
  std::optional<Dim3> requiredCluster() const;

  int attribute(CUfunction_attribute which);
  void setAttribute(CUfunction_attribute which, int value);

 private:
  static constexpr int kNotSet = -1;

  std::uint32_t registers() const;

  const std::shared_ptr<executive::Module> code_;
  executive::Kernel& kernel_;
  const CUmodule module_;

  std::mutex mutex_;
  std::atomic<bool> prepared_ = false;
  executive::KernelResources resources_;
  CUresult failure_ = CUDA_SUCCESS;
  std::string failureReason_;

  std::atomic<int> maxDynamicSharedBytes_ = kNotSet;
  std::atomic<int> carveout_ = kNotSet;
  std::atomic<int> clusterPolicy_ = 0;
  std::atomic<bool> largeClusters_ = false;
  std::atomic<std::uint32_t> cluster_[3] = {};
};

// The function that a CUfunction, a CUkernel or a kernel's host address means in the current
// context.
std::shared_ptr<Function> functionOf(const void* name);

}  // namespace ocelot::runtime
