#include "runtime/code/function.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/call.h"
#include "runtime/code/library.h"
#include "runtime/code/registry.h"
#include "runtime/contexts/context.h"
#include "runtime/machine.h"
#include "runtime/properties.h"

namespace ocelot::runtime {
namespace {

// No registers are allocated here. With this many, they never limit a launch or its occupancy.
constexpr std::uint32_t kNominalRegisters = 32;
constexpr std::uint32_t kPortableClusterBlocks = 8, kLargestClusterBlocks = 16;

std::uint32_t axis(const Dim3& shape, int index) {
  return index == 0 ? shape.x : index == 1 ? shape.y : shape.z;
}

}  // namespace

Function::Function(std::shared_ptr<executive::Module> code, executive::Kernel& kernel,
                   CUmodule module)
    : code_(std::move(code)), kernel_(kernel), module_(module) {}

const executive::KernelResources& Function::prepare() {
  if (prepared_) return resources_;
  const std::lock_guard lock(mutex_);
  if (!prepared_ && failure_ == CUDA_SUCCESS) {
    try {
      resources_ = machine().device(device()).prepare(kernel_);
      prepared_ = true;
    } catch (const Error& error) {
      const bool malformed = dynamic_cast<const ptx::ParseError*>(&error) != nullptr;
      failure_ = malformed ? CUDA_ERROR_INVALID_PTX : CUDA_ERROR_NOT_SUPPORTED;
      failureReason_ = fmt::format("cannot run {}: {}", demangle(kernel_.name), error.what());
    }
  }
  if (!prepared_) fail(failure_, failureReason_);
  return resources_;
}

std::uint32_t Function::maxThreads() const {
  std::uint64_t most = deviceSize(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (kernel_.maxThreads) most = std::min<std::uint64_t>(most, *kernel_.maxThreads);
  if (kernel_.requiredBlock) most = std::min(most, kernel_.requiredBlock->volume());
  return static_cast<std::uint32_t>(most);
}

std::uint32_t Function::maxDynamicSharedBytes() {
  if (const int chosen = maxDynamicSharedBytes_; chosen != kNotSet) return chosen;
  const std::uint32_t all = deviceSize(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  return all - std::min(all, prepare().staticSharedBytes);
}

std::uint32_t Function::maxClusterBlocks() const {
  if (deviceAttribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) == 0) return 1;
  const std::uint32_t most = largeClusters_ ? kLargestClusterBlocks : kPortableClusterBlocks;
  return std::min(most, kernel_.maxClusterBlocks.value_or(most));
}

std::optional<Dim3> Function::requiredCluster() const {
  if (kernel_.requiredCluster) return kernel_.requiredCluster;
  const Dim3 chosen{cluster_[0], cluster_[1], cluster_[2]};
  return chosen == Dim3{0, 0, 0} ? std::nullopt : std::optional(chosen);
}

std::uint32_t Function::registers() const {
  return std::min(kNominalRegisters, kernel_.maxRegisters.value_or(kNominalRegisters));
}

int Function::attribute(CUfunction_attribute which) {
  switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return static_cast<int>(maxThreads());
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return static_cast<int>(prepare().staticSharedBytes);
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return static_cast<int>(code_->constantBytes());
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return static_cast<int>(prepare().localBytes);
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return static_cast<int>(registers());
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return static_cast<int>(kernel_.architecture);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return static_cast<int>(computeCapability());
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA: return 0;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return static_cast<int>(maxDynamicSharedBytes());
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return carveout_;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: return kernel_.explicitCluster ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return static_cast<int>(axis(requiredCluster().value_or(Dim3{0, 0, 0}),
                                   which - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH));
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: return largeClusters_ ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: return clusterPolicy_;
    default: fail(CUDA_ERROR_INVALID_VALUE);
  }
}

void Function::setAttribute(CUfunction_attribute which, int value) {
  switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      require(value >= 0 && std::uint64_t{prepare().staticSharedBytes} + value <=
                                deviceSize(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
      maxDynamicSharedBytes_ = value;
      break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      require(value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
      carveout_ = value;
      break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      require(!kernel_.requiredCluster && value >= 0);
      cluster_[which - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = value;
      break;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: largeClusters_ = value != 0; break;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      require(value >= 0 && value <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING);
      clusterPolicy_ = value;
      break;
    default: fail(CUDA_ERROR_INVALID_VALUE);
  }
}

std::shared_ptr<Function> functionOf(const void* name) {
  Context& context = Context::current();
  std::shared_ptr<LibraryKernel> kernel = LibraryKernel::find(name);
  if (!kernel && thisCall().face == Face::Runtime) {
    require(name != nullptr, cudaErrorInvalidDeviceFunction);
    kernel = registry().findKernel(name);
  }
  return kernel ? kernel->functionIn(context) : Function::of(name);
}

}  // namespace ocelot::runtime
