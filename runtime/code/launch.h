#pragma once

#include <cstdint>
#include <span>

#include "runtime/streams/operation.h"

namespace ocelot::runtime {

// A launch as either API describes it.
struct LaunchRequest {
  const void* function;  // See functionOf.
  Dim3 grid, block;
  std::uint64_t dynamicSharedBytes = 0;
  void** arguments = nullptr;  // One pointer for each parameter,
  void** extra = nullptr;      // or the driver's list that names one packed buffer.
  bool cooperative = false;
  std::span<const CUlaunchAttribute> attributes;
  int priority = 0;  // Unless an attribute gives one.
};

// Checks all but the arguments, which are left to the caller.
KernelLaunch configureLaunch(std::shared_ptr<Function> kernel, const LaunchRequest& request);
// Copies the arguments. A refusal comes with a line that gives the reason.
KernelLaunch makeLaunch(const LaunchRequest& request);

// For the launch in a graph's node, which can be changed.
void applyAttribute(executive::Launch& launch, const CUlaunchAttribute& attribute);
void revalidate(KernelLaunch& kernel);

void launchKernel(LaunchRequest request, CUstream stream);

}  // namespace ocelot::runtime
