#include "executive/emulated/emulated_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "executive/attachments.h"
#include "executive/device_group.h"
#include "executive/emulated/decode/kernel_decoder.h"
#include "executive/emulated/grid_job.h"
#include "executive/emulated/services/printing.h"
#include "executive/memory/device_heap.h"
#include "executive/module.h"
#include "executive/recording/atomic_order.h"
#include "executive/recording/launch_watch.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/heap_events.h"
#include "ocelot/trace/launch_info.h"

namespace ocelot::emulated {
namespace {

using executive::DeviceLimits;
using executive::Launch;

constexpr std::uint64_t kGridWorkspaceBytes = 256;

bool dependsOnOrder(const DecodedKernel& code) {
  return code.polls || std::ranges::any_of(code.functions, [](const DecodedFunction& function) {
           return function.source && executive::hasOrderedAtomics(function.source->body);
         });
}

void announceHeapCall(const HostCall& call, Address address, bool freed) {
  HeapEvent event{call.lanes().event(), address, freed};
  event.lanes = laneBit(call.lane());
  call.lanes().launch().hooks.emit(Events::Allocations, &Generator::heapCall, event);
}

class EmulatedDevice final : public executive::Device {
 public:
  EmulatedDevice(executive::DeviceMemory& memory, const executive::Hooks& hooks,
                 const executive::DeviceOptions& options, SpeedupFactory speedups)
      : speedups_(std::move(speedups)),
        memory_(memory),
        hooks_(hooks),
        seed_(options.seed),
        ordinal_(options.ordinal),
        heap_(memory, ordinal_),
        group_(options.group ? options.group
                             : std::make_shared<executive::DeviceGroup>(hooks, options.workers)) {
    externals_["vprintf"] = {forEachCaller([this](HostCall& call) { output_.callPrintf(call); })};
    externals_["__assertfail"] = {forEachCaller(callAssertFail), false};
    externals_["malloc"] = {forEachCaller([this](HostCall& call) {
      const Address address = mallocInKernel(heap_, call, call.argument(0), limits().heapBytes);
      if (address != 0) announceHeapCall(call, address, false);
      call.setResult(address);
    })};
    externals_["free"] = {forEachCaller([this](HostCall& call) {
      const Address address = call.argument(0);
      if (address == 0) return;
      if (freeInKernel(heap_, call, address)) return announceHeapCall(call, address, true);
      call.lanes().fault(FaultKind::InvalidFree, {AddressSpace::Global, AccessKind::Write, 1},
                         call.lane(), address);
    })};
  }

  executive::KernelResources prepare(executive::Kernel& kernel) override {
    const std::lock_guard lock(decoding_);
    if (!kernel.prepared) {
      const auto hooks = hooks_.forKernel(kernel.name);
      kernel.prepared = decodeKernel(kernel, externals_, hooks, seed_,
                                     speedups_ ? speedups_(kernel, *hooks) : nullptr);
    }
    const auto& code = static_cast<const DecodedKernel&>(*kernel.prepared);
    return {code.staticSharedBytes, code.functions.front().local.variableBytes, code.polls};
  }

  executive::LaunchResult run(const Launch& launch) override {
    const executive::AttachedLaunch attached(*launch.kernel, [&](const auto& hooks) {
      const std::lock_guard lock(decoding_);
      return decodeKernel(*launch.kernel, externals_, hooks, seed_, nullptr);
    });
    const auto& code = static_cast<const DecodedKernel&>(attached.code());
    const Dim3 cluster = launch.cluster.value_or(launch.kernel->requiredCluster.value_or(Dim3{}));
    LaunchInfo info{group_->launches++, launch.kernel->name,    launch.grid,
                    launch.block,       code.staticSharedBytes, launch.dynamicSharedBytes};
    info.device = ordinal_;
    info.work = launch.work;
    info.cluster = cluster;
    info.sharedVariables = code.sharedVariables;
    info.dynamicSharedOffset = code.dynamicSharedOffset;
    const executive::Hooks& hooks = *code.hooks;
    LaunchState state{.request = launch,
                      .code = code,
                      .memory = memory_,
                      .hooks = hooks,
                      .info = info,
                      .clusterShape = cluster,
                      .clusterGrid = launch.grid / cluster,
                      .stackBytes = limits().stackBytes,
                      .seed = seed_,
                      .checked = hooks.wants(Events::Faults),
                      .watchesSync = hooks.wants(Events::SyncFaults)};
    resolveBounds(state);
    if (launch.cooperative) {
      const auto workspace = memory_.allocate({.size = kGridWorkspaceBytes,
                                               .kind = AllocationKind::Variable,
                                               .name = "grid barrier",
                                               .device = ordinal_});
      if (!workspace) {
        return {executive::LaunchStatus::Failure,
                fmt::format("kernel {} failed: device memory has no room for the {} bytes of a "
                            "cooperative launch's barrier",
                            demangle(info.kernel), kGridWorkspaceBytes)};
      }
      state.gridWorkspace = *workspace;
    }

    if (launch.watch != nullptr) {
      const bool sideBySide = group_->pool.seats() > 1 && state.clusterGrid.volume() > 1;
      launch.watch->gridBegins(code.polls, sideBySide && dependsOnOrder(code));
    }

    const executive::DeviceMemory::Pin pin(memory_);
    hooks.emit(Events::Launches, &Generator::launchBegins, state.info);
    GridJob job(state, group_->pool);
    group_->pool.run(job, {launch.priority, code.polls});
    hooks.emit(Events::Launches, &Generator::launchEnds, state.info);
    job.reportEnding();
    if (launch.cooperative) memory_.release(state.gridWorkspace);
    return std::move(state.result);
  }

  bool tellsWatch() const override { return true; }

  std::string takeOutput() override { return output_.take(); }

  DeviceLimits limits() const override {
    const std::lock_guard lock(limitsMutex_);
    return limits_;
  }

  void setLimits(const DeviceLimits& limits) override {
    const std::lock_guard lock(limitsMutex_);
    limits_ = limits;
    output_.setCapacity(limits.printfBytes);
  }

  void reset() override {
    heap_.clear();
    setLimits({});
  }

  void defineExternal(std::string name, executive::ExternalFunction function) override {
    const std::lock_guard lock(decoding_);
    externals_[std::move(name)] = {forEachCaller(std::move(function))};
  }

  executive::DeviceHeap& heap() override { return heap_; }

 private:
  const SpeedupFactory speedups_;
  executive::DeviceMemory& memory_;
  const executive::Hooks& hooks_;
  const std::uint64_t seed_;
  const unsigned ordinal_;
  std::mutex decoding_;
  Externals externals_;
  mutable std::mutex limitsMutex_;
  DeviceLimits limits_;
  PrintBuffer output_;
  executive::DeviceHeap heap_;
  const std::shared_ptr<executive::DeviceGroup> group_;
};

}  // namespace

std::unique_ptr<executive::Device> makeDevice(executive::DeviceMemory& memory,
                                              const executive::Hooks& hooks,
                                              const executive::DeviceOptions& options,
                                              SpeedupFactory speedups) {
  return std::make_unique<EmulatedDevice>(memory, hooks, options, std::move(speedups));
}

}  // namespace ocelot::emulated

std::unique_ptr<ocelot::executive::Device> ocelot::executive::makeEmulatedDevice(
    DeviceMemory& memory, const Hooks& hooks, const DeviceOptions& options) {
  return emulated::makeDevice(memory, hooks, options, nullptr);
}
