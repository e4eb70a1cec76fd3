#include "runtime/code/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "runtime/code/function.h"
#include "runtime/code/occupancy.h"
#include "runtime/contexts/context.h"
#include "runtime/properties.h"
#include "runtime/streams/event.h"

namespace ocelot::runtime {
namespace {

using executive::kMostParameterBytes;
using executive::Launch;

std::string textOf(const Dim3& shape) {
  return fmt::format("({},{},{})", shape.x, shape.y, shape.z);
}

[[noreturn]] void refuse(const Launch& launch, CUresult status, const std::string& reason) {
  fail(status, fmt::format("launch of {} refused: {}", demangle(launch.kernel->name), reason));
}

// The attributes for y and z follow that for x.
Dim3 deviceShape(CUdevice_attribute x) {
  const auto at = [x](int axis) {
    return static_cast<std::uint32_t>(deviceAttribute(static_cast<CUdevice_attribute>(x + axis)));
  };
  return {at(0), at(1), at(2)};
}

void checkShape(const Launch& launch, const char* what, const Dim3& shape, const Dim3& most) {
  if (shape.x == 0 || shape.y == 0 || shape.z == 0) {
    refuse(launch, CUDA_ERROR_INVALID_VALUE,
           fmt::format("the {} {} is empty", what, textOf(shape)));
  }
  if (shape.x > most.x || shape.y > most.y || shape.z > most.z) {
    refuse(launch, CUDA_ERROR_INVALID_VALUE,
           fmt::format("the {} {} exceeds the limit of {}", what, textOf(shape), textOf(most)));
  }
}

void checkThreads(const Launch& launch, const Function& function) {
  checkShape(launch, "grid", launch.grid, deviceShape(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X));
  checkShape(launch, "block", launch.block, deviceShape(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X));
  const std::optional<Dim3>& required = launch.kernel->requiredBlock;
  if (required && launch.block != *required) {
    refuse(
        launch, CUDA_ERROR_INVALID_VALUE,
        fmt::format("it requires a block of {}, not {}", textOf(*required), textOf(launch.block)));
  }
  if (launch.block.volume() > function.maxThreads()) {
    refuse(launch, CUDA_ERROR_INVALID_VALUE,
           fmt::format("a block of {} threads exceeds {} of {}", launch.block.volume(),
                       launch.kernel->maxThreads ? "its __launch_bounds__" : "the limit",
                       function.maxThreads()));
  }
}

void checkSharedMemory(const Launch& launch, Function& function, std::uint64_t bytes) {
  if (bytes <= function.maxDynamicSharedBytes()) return;
  refuse(launch, CUDA_ERROR_INVALID_VALUE,
         fmt::format("{} bytes of dynamic shared memory exceed its limit of {} "
                     "(see cudaFuncAttributeMaxDynamicSharedMemorySize)",
                     bytes, function.maxDynamicSharedBytes()));
}

void settleCluster(Launch& launch, const Function& function) {
  constexpr CUresult kBad = CUDA_ERROR_INVALID_CLUSTER_SIZE;
  if (const std::optional<Dim3> required = function.requiredCluster()) {
    if (launch.cluster && launch.cluster != required) {
      refuse(launch, kBad,
             fmt::format("it requires a cluster of {}, not {}", textOf(*required),
                         textOf(*launch.cluster)));
    }
    launch.cluster = required;
  }
  if (!launch.cluster) {
    if (launch.kernel->explicitCluster) refuse(launch, kBad, "it requires a cluster size");
    return;
  }
  const Dim3 &grid = launch.grid, &cluster = *launch.cluster;
  if (cluster.volume() == 0 || grid.x % cluster.x != 0 || grid.y % cluster.y != 0 ||
      grid.z % cluster.z != 0) {
    refuse(launch, kBad,
           fmt::format("the grid {} does not divide into clusters of {}", textOf(grid),
                       textOf(cluster)));
  }
  if (cluster.volume() > function.maxClusterBlocks()) {
    refuse(launch, kBad,
           fmt::format("a cluster of {} blocks exceeds its limit of {}", cluster.volume(),
                       function.maxClusterBlocks()));
  }
}

void checkCooperation(const Launch& launch, Function& function) {
  const std::uint32_t most =
      residentBlocks(function, launch.block.volume(), launch.dynamicSharedBytes);
  if (launch.grid.volume() <= most) return;
  refuse(launch, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
         fmt::format("{} cooperating blocks exceed the {} that the device can hold at once",
                     launch.grid.volume(), most));
}

void copyPackedArguments(Launch& launch, void** extra) {
  const void* buffer = nullptr;
  const std::size_t* size = nullptr;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = extra[1];
    } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
      size = static_cast<const std::size_t*>(extra[1]);
    } else {
      refuse(launch, CUDA_ERROR_INVALID_VALUE, "`extra` has an unknown key");
    }
  }
  if (launch.parameters.empty()) return;
  if (buffer == nullptr || size == nullptr) {
    refuse(launch, CUDA_ERROR_INVALID_VALUE, "`extra` must give a buffer and its size");
  }
  if (*size > launch.parameters.size()) {
    refuse(launch, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
           fmt::format("`extra` gives {} bytes for {} bytes of parameters", *size,
                       launch.parameters.size()));
  }
  std::memcpy(launch.parameters.data(), buffer, *size);
}

void copyArguments(Launch& launch, const LaunchRequest& request) {
  const executive::Kernel& kernel = *launch.kernel;
  if (kernel.parameterBytes > kMostParameterBytes) {
    refuse(launch, CUDA_ERROR_INVALID_VALUE,
           fmt::format("its parameters exceed {} bytes", kMostParameterBytes));
  }
  launch.parameters.resize(kernel.parameterBytes);
  if (request.extra != nullptr) {
    if (request.arguments != nullptr) {
      refuse(launch, CUDA_ERROR_INVALID_VALUE, "both `kernelParams` and `extra` are given");
    }
    copyPackedArguments(launch, request.extra);
    return;
  }
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    if (request.arguments == nullptr || request.arguments[i] == nullptr) {
      refuse(launch, CUDA_ERROR_INVALID_VALUE, fmt::format("argument {} is missing", i + 1));
    }
    const auto [offset, size] = kernel.parameters[i];
    std::memcpy(launch.parameters.data() + offset, request.arguments[i], size);
  }
}

// An event that may fire as early as the kernel allows fires when the kernel ends.
std::vector<std::shared_ptr<Event>> eventsOf(std::span<const CUlaunchAttribute> attributes) {
  std::vector<std::shared_ptr<Event>> events;
  for (const CUlaunchAttribute& attribute : attributes) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) {
      events.push_back(Event::of(attribute.value.programmaticEvent.event));
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
      events.push_back(Event::of(attribute.value.launchCompletionEvent.event));
    }
  }
  if (std::ranges::any_of(events, &Event::timed)) {
    fail(CUDA_ERROR_NOT_SUPPORTED, "launch refused: its events need cudaEventDisableTiming");
  }
  return events;
}

}  // namespace

// Those that are not named here are hints about speed, or are handled after the launch.
void applyAttribute(Launch& launch, const CUlaunchAttribute& attribute) {
  const CUlaunchAttributeValue& value = attribute.value;
  switch (attribute.id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: launch.cooperative = value.cooperative != 0; break;
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
      launch.priority = std::clamp(value.priority, kGreatestPriority, kLeastPriority);
      break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
      launch.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      if (launch.cluster == Dim3{0, 0, 0}) launch.cluster.reset();
      break;
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
      if (value.deviceUpdatableKernelNode.deviceUpdatable != 0) {
        failUnsupported("a kernel node that the device can update");
      }
      break;
    default:
      if (static_cast<unsigned>(attribute.id) < CU_LAUNCH_ATTRIBUTE_MAX) break;
      refuse(launch, CUDA_ERROR_INVALID_VALUE,
             fmt::format("{} is not a launch attribute", static_cast<int>(attribute.id)));
  }
}

void revalidate(KernelLaunch& kernel) {
  checkThreads(kernel.launch, *kernel.function);
  settleCluster(kernel.launch, *kernel.function);
  if (kernel.launch.cooperative) checkCooperation(kernel.launch, *kernel.function);
}

KernelLaunch configureLaunch(std::shared_ptr<Function> kernel, const LaunchRequest& request) {
  KernelLaunch made{std::move(kernel), {}, request.function};
  Function& function = *made.function;
  function.prepare();

  Launch& launch = made.launch;
  launch.kernel = &function.kernel();
  launch.grid = request.grid;
  launch.block = request.block;
  launch.cooperative = request.cooperative;
  launch.priority = request.priority;
  for (const CUlaunchAttribute& attribute : request.attributes) applyAttribute(launch, attribute);
  checkSharedMemory(launch, function, request.dynamicSharedBytes);
  launch.dynamicSharedBytes = static_cast<std::uint32_t>(request.dynamicSharedBytes);
  revalidate(made);
  return made;
}

KernelLaunch makeLaunch(const LaunchRequest& request) {
  KernelLaunch made = configureLaunch(functionOf(request.function), request);
  copyArguments(made.launch, request);
  return made;
}

void launchKernel(LaunchRequest request, CUstream handle) {
  const std::shared_ptr<Stream> stream = Stream::of(handle);
  request.priority = stream->attribute(CU_LAUNCH_ATTRIBUTE_PRIORITY).priority;
  KernelLaunch kernel = makeLaunch(request);
  if (kernel.function->device() != stream->context().device()) {
    refuse(kernel.launch, CUDA_ERROR_INVALID_HANDLE,
           fmt::format("the kernel is on device {}, and the stream on device {}",
                       kernel.function->device(), stream->context().device()));
  }
  if (&stream->context().base() != &Context::current().base()) {
    refuse(kernel.launch, CUDA_ERROR_INVALID_HANDLE, "the stream belongs to another context");
  }
  const std::vector<std::shared_ptr<Event>> events = eventsOf(request.attributes);
  stream->submit(std::move(kernel));
  for (const std::shared_ptr<Event>& event : events) event->record(*stream);
  stream->blockIfConfigured();
}

}  // namespace ocelot::runtime
