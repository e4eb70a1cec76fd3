#include "executive/nvidia/nvidia_device.h"

#include <fmt/core.h>

#include <mutex>
#include <utility>

#include "executive/device_group.h"
#include "executive/memory/device_heap.h"
#include "executive/nvidia/gpu_module.h"
#include "executive/nvidia/gpu_textures.h"
#include "executive/recording/launch_watch.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/launch_info.h"

namespace ocelot::nvidia {
namespace {

using executive::DeviceLimits;
using executive::Launch;
using executive::LaunchStatus;

constexpr std::uint64_t kMostPortableClusterBlocks = 8;

struct GpuKernel final : executive::PreparedKernel {
  std::shared_ptr<GpuModule> module;
  CUfunction function = nullptr;
  executive::KernelResources resources;
  ReachedCode code;
};

// All nvidia devices of a process are the one GPU, and take turns on it.
struct Gpu {
  Mirror mirror;
  Address handleTable = makeHandleTable();
  std::mutex mutex;
  DeviceLimits limits;
  CUevent beforeKernel = nullptr, afterKernel = nullptr;
  bool heapIsUsed = false;  // Any later kernel may follow a pointer into it.
};

thread_local std::uint64_t kernelTime = 0;

LaunchStatus statusOf(CUresult result) {
  switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS: return LaunchStatus::IllegalAddress;
    case CUDA_ERROR_MISALIGNED_ADDRESS: return LaunchStatus::MisalignedAddress;
    case CUDA_ERROR_INVALID_PC: return LaunchStatus::InvalidProgramCounter;
    case CUDA_ERROR_ILLEGAL_INSTRUCTION: return LaunchStatus::IllegalInstruction;
    case CUDA_ERROR_ASSERT: return LaunchStatus::Assert;
    default: return LaunchStatus::Failure;
  }
}

// The GPU does not say what a kernel did, so this goes by what it might.
void tellOfObstacles(const ReachedCode& code, const Gpu& gpu, executive::LaunchWatch& watch) {
  if (code.usesHeap) watch.usesUnseenHeap();
  if (gpu.heapIsUsed) watch.mayUseUnseenHeap();
  for (const ptx::Body& body : code.bodies) watch.readsClock(body);
}

class NvidiaDevice final : public executive::Device {
 public:
  NvidiaDevice(Gpu& gpu, executive::DeviceMemory& memory, const executive::Hooks& hooks,
               const executive::DeviceOptions& options)
      : gpu_(gpu),
        memory_(memory),
        hooks_(hooks),
        options_(options),
        heap_(memory, options.ordinal) {}

  executive::KernelResources prepare(executive::Kernel& kernel) override {
    const std::lock_guard lock(preparing_);
    if (!kernel.prepared) kernel.prepared = load(kernel);
    return static_cast<const GpuKernel&>(*kernel.prepared).resources;
  }

  executive::LaunchResult run(const Launch& launch) override {
    const auto& kernel = static_cast<const GpuKernel&>(*launch.kernel->prepared);
    const std::lock_guard lock(gpu_.mutex);
    LaunchInfo info{
        options_.group->launches++,         launch.kernel->name,      launch.grid, launch.block,
        kernel.resources.staticSharedBytes, launch.dynamicSharedBytes};
    info.device = options_.ordinal;
    info.work = launch.work;
    if (launch.watch != nullptr) tellOfObstacles(kernel.code, gpu_, *launch.watch);
    gpu_.heapIsUsed = gpu_.heapIsUsed || kernel.code.usesHeap;
    const executive::DeviceMemory::Pin pin(memory_);
    executive::LaunchResult result;
    try {
      driver_.enter();
      applyLimits();
      gpu_.mirror.upload();
      kernel.module->uploadVariables();
      GpuTextures textures(gpu_.handleTable);
      if (kernel.code.usesTextures) textures.upload(memory_);
      Launch translated = launch;
      translated.parameters = kernel.module->withFunctionsOfGpu(launch.parameters);
      runAnnounced(kernel.function, translated, info);
      textures.downloadSurfaces();
      gpu_.mirror.download();
      kernel.module->downloadVariables();
    } catch (const DriverError& error) {
      // The driver has printed a failed assert itself.
      result = {statusOf(error.result), error.result == CUDA_ERROR_ASSERT ? "" : error.what()};
    } catch (const Error& error) {
      result = {LaunchStatus::Failure,
                fmt::format("{} was not launched: {}", demangle(info.kernel), error.what())};
    }
    gpu_.mirror.releaseHostMemory();
    return result;
  }

  // The driver writes it to stdout itself.
  std::string takeOutput() override { return {}; }

  executive::DeviceHeap& heap() override { return heap_; }

  DeviceLimits limits() const override {
    const std::lock_guard lock(preparing_);
    return limits_;
  }

  void setLimits(const DeviceLimits& limits) override {
    const std::lock_guard lock(preparing_);
    limits_ = limits;
  }

  void reset() override { setLimits({}); }

  // A kernel that calls one is refused when it is prepared.
  void defineExternal(std::string, executive::ExternalFunction) override {}

 private:
  std::shared_ptr<const GpuKernel> load(const executive::Kernel& kernel) {
    auto loaded = std::make_shared<GpuKernel>();
    loaded->code = codeReachedBy(kernel);
    driver_.enter();
    loaded->module = modules_[&kernel.module].lock();
    if (!loaded->module)
      modules_[&kernel.module] = loaded->module =
          std::make_shared<GpuModule>(kernel.module, memory_, gpu_.handleTable);
    loaded->function = loaded->module->function(kernel.name);
    const auto attribute = [&](CUfunction_attribute which) {
      int value = 0;
      driver_.check(driver_.cuFuncGetAttribute(&value, which, loaded->function),
                    "describe a kernel");
      return static_cast<std::uint32_t>(value);
    };
    loaded->resources = {attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                         attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
    return loaded;
  }

  void applyLimits() {
    const DeviceLimits wanted = limits();
    for (const auto& [limit, member] : {std::pair{CU_LIMIT_STACK_SIZE, &DeviceLimits::stackBytes},
                                        {CU_LIMIT_PRINTF_FIFO_SIZE, &DeviceLimits::printfBytes},
                                        {CU_LIMIT_MALLOC_HEAP_SIZE, &DeviceLimits::heapBytes}}) {
      // Once a kernel has used them, two of these cannot even be made smaller.
      if (wanted.*member <= gpu_.limits.*member) continue;
      driver_.check(driver_.cuCtxSetLimit(limit, wanted.*member), "raise a limit");
      gpu_.limits.*member = wanted.*member;
    }
  }

  // The events enclose the kernel alone, so that a timer sees the GPU's time and not the copies.
  void runAnnounced(CUfunction function, const Launch& launch, const LaunchInfo& info) {
    hooks_.emit(Events::Launches, &Generator::launchBegins, info);
    CUresult result = start(function, launch);
    if (result == CUDA_SUCCESS) result = driver_.cuStreamSynchronize(nullptr);
    hooks_.emit(Events::Launches, &Generator::launchEnds, info);
    driver_.check(result, "run " + demangle(info.kernel));
    float milliseconds = 0;
    driver_.cuEventElapsedTime(&milliseconds, gpu_.beforeKernel, gpu_.afterKernel);
    kernelTime = static_cast<std::uint64_t>(1e6 * milliseconds);
  }

  // What the program has had to opt in to, the runtime has checked already.
  CUresult start(CUfunction function, const Launch& launch) const {
    driver_.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               static_cast<int>(launch.dynamicSharedBytes));
    std::vector<CUlaunchAttribute> attributes;
    if (launch.cooperative)
      attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}});
    if (const auto& shape = launch.cluster) {
      attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                            .value = {.clusterDim = {shape->x, shape->y, shape->z}}});
    }
    if (launch.cluster.value_or(launch.kernel->requiredCluster.value_or(Dim3{})).volume() >
        kMostPortableClusterBlocks) {
      driver_.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    }
    const CUlaunchConfig shape{launch.grid.x,
                               launch.grid.y,
                               launch.grid.z,
                               launch.block.x,
                               launch.block.y,
                               launch.block.z,
                               launch.dynamicSharedBytes,
                               nullptr,
                               attributes.data(),
                               static_cast<unsigned>(attributes.size())};
    std::vector<void*> arguments;
    for (const auto [offset, size] : launch.kernel->parameters)
      arguments.push_back(const_cast<std::byte*>(launch.parameters.data()) + offset);
    for (CUevent* event : {&gpu_.beforeKernel, &gpu_.afterKernel}) {
      if (*event == nullptr) driver_.cuEventCreate(event, CU_EVENT_DEFAULT);
    }
    driver_.cuEventRecord(gpu_.beforeKernel, nullptr);
    const CUresult result = driver_.cuLaunchKernelEx(&shape, function, arguments.data(), nullptr);
    driver_.cuEventRecord(gpu_.afterKernel, nullptr);
    return result;
  }

  const Driver& driver_ = Driver::get();
  Gpu& gpu_;
  executive::DeviceMemory& memory_;
  const executive::Hooks& hooks_;
  const executive::DeviceOptions options_;
  executive::DeviceHeap heap_;  // Stays empty: malloc in a kernel uses the GPU's.
  mutable std::mutex preparing_;
  DeviceLimits limits_;
  std::map<const executive::Module*, std::weak_ptr<GpuModule>> modules_;
};

}  // namespace

std::unique_ptr<executive::Device> makeDevice(executive::DeviceMemory& memory,
                                              const executive::Hooks& hooks,
                                              const executive::DeviceOptions& options) {
  static Gpu& gpu = *new Gpu{Mirror(memory)};
  return std::make_unique<NvidiaDevice>(gpu, memory, hooks, options);
}

std::uint64_t takeKernelTime() { return std::exchange(kernelTime, 0); }

}  // namespace ocelot::nvidia
