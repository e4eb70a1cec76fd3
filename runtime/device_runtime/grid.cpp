#include "runtime/device_runtime/grid.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "runtime/code/module.h"
#include "runtime/machine.h"

namespace ocelot::runtime {
namespace {

// Every launch that the runtime gives to the device is one of these.
struct GridLaunch : executive::Launch {
  Grid& state;
};

// The application's own Function has the attributes that it has set. There is none for a kernel
// whose module was unloaded meanwhile, or whose name another object's static kernel has too.
std::shared_ptr<Function> functionBeside(const std::shared_ptr<Function>& root,
                                         executive::Kernel& kernel) {
  if (const std::shared_ptr<Module> module = Module::find(root->module())) {
    std::shared_ptr<Function> known = module->findFunction(kernel.name);
    if (known && &known->kernel() == &kernel) return known;
  }
  return std::make_shared<Function>(std::shared_ptr<executive::Module>(root, &kernel.module),
                                    kernel, root->module());
}

// What is left to do, last first. An empty entry marks where a submitted grid becomes complete.
using Agenda = std::vector<std::optional<Operation>>;

executive::LaunchResult runGrid(const KernelLaunch& kernel, Family& family, Agenda& agenda,
                                bool wasSubmitted) {
  Grid grid(family);
  GridLaunch launch{kernel.launch, grid};
  launch.work = runningWork();
  executive::LaunchResult result = machine().device(grid.device()).run(launch);
  std::move(grid.tails.rbegin(), grid.tails.rend(), std::back_inserter(agenda));
  if (wasSubmitted) agenda.emplace_back();
  std::move(grid.children.rbegin(), grid.children.rend(), std::back_inserter(agenda));
  return result;
}

}  // namespace

Grid::~Grid() {
  for (const auto& [address, buffer] : buffers) machine().memory.release(address);
}

Grid& Grid::of(const executive::ExternalCall& call) {
  return static_cast<const GridLaunch&>(call.launch()).state;
}

unsigned Grid::device() const { return family_.root->device(); }

const std::shared_ptr<Function>& Grid::kernelAt(Address pointer) {
  std::shared_ptr<Function>& function = family_.functions[pointer];
  if (function) return function;
  executive::Module& code = family_.root->kernel().module;
  const std::optional<ptx::Definition> definition = code.functionAt(pointer);
  const std::vector<executive::Kernel*> kernels = code.kernels();
  const auto found = std::ranges::find_if(
      kernels, [&](const executive::Kernel* kernel) { return kernel->definition == definition; });
  require(found != kernels.end(), cudaErrorInvalidDeviceFunction);
  function = functionBeside(family_.root, **found);
  return function;
}

void Grid::requireStream(std::uint64_t stream) const {
  require(stream <= kFireAndForgetStream || streams.contains(stream), CUDA_ERROR_INVALID_HANDLE);
}

void Grid::submit(Operation operation, std::uint64_t stream) {
  requireStream(stream);
  if (family_.pending >= machine().device(device()).limits().pendingLaunches) {
    fail(static_cast<CUresult>(cudaErrorLaunchPendingCountExceeded),
         fmt::format("launch from a kernel refused: {} are pending already "
                     "(see cudaLimitDevRuntimePendingLaunchCount)",
                     family_.pending));
  }
  (stream == kTailStream ? tails : children).push_back(std::move(operation));
  ++family_.pending;
}

executive::LaunchResult runWithDescendants(const KernelLaunch& kernel, StickyError& error) {
  Family family{kernel.function};
  Agenda agenda;
  executive::LaunchResult result = runGrid(kernel, family, agenda, false);
  while (!agenda.empty() && result.status == executive::LaunchStatus::Success &&
         error.get() == CUDA_SUCCESS) {
    std::optional<Operation> next = std::move(agenda.back());
    agenda.pop_back();
    if (auto* child = next ? std::get_if<KernelLaunch>(&*next) : nullptr) {
      child->launch.priority = kernel.launch.priority;
      child->launch.watch = kernel.launch.watch;
      result = runGrid(*child, family, agenda, true);
      continue;
    }
    if (next) execute(*next, error);
    --family.pending;
  }
  return result;
}

}  // namespace ocelot::runtime
