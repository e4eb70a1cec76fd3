#include "runtime/recording/recording.h"

#include "runtime/code/function.h"
#include "runtime/device_runtime/grid.h"
#include "runtime/machine.h"
#include "runtime/recording/turns.h"
#include "runtime/recording/watched_run.h"

namespace ocelot::runtime {
namespace {

LaunchRecorder* recorder = nullptr;
std::atomic<std::uint64_t> launches = 0;

class ModuleProgram final : public LoadedProgram {
 public:
  explicit ModuleProgram(const executive::Module& module) : module_(module) {}

  std::uint64_t revision() const override { return module_.revision(); }
  std::vector<ProgramSymbol> symbols() const override { return module_.symbols(); }
  std::vector<ProgramText> texts() const override {
    std::vector<ProgramText> texts;
    for (const auto& unit : module_.program().modules())
      texts.push_back({unit->name(), unit->text()});
    return texts;
  }

 private:
  const executive::Module& module_;
};

LaunchSetup setupOf(const KernelLaunch& kernel) {
  const executive::Launch& launch = kernel.launch;
  const executive::DeviceLimits limits = machine().device(kernel.function->device()).limits();
  LaunchSetup setup{.kernel = launch.kernel->name,
                    .unit = launch.kernel->definition.module,
                    .grid = launch.grid,
                    .block = launch.block,
                    .cluster = launch.cluster.value_or(Dim3{0, 0, 0}),
                    .dynamicSharedBytes = launch.dynamicSharedBytes,
                    .cooperative = launch.cooperative,
                    .parameters = launch.parameters,
                    .stackBytes = limits.stackBytes,
                    .heapBytes = limits.heapBytes,
                    .pendingLaunches = limits.pendingLaunches};
  for (const auto [offset, size] : launch.kernel->parameters) {
    setup.parameterLayout.push_back({offset, size});
  }
  return setup;
}

executive::LaunchResult record(std::uint64_t number, const KernelLaunch& kernel,
                               StickyError& error) {
  const ModuleProgram program(kernel.launch.kernel->module);
  const std::unique_ptr<LaunchRecording> recording =
      recorder->begin(number, setupOf(kernel), program);
  WatchedRun run(kernel, recording.get());
  Turn turn(*run.footprint());
  executive::LaunchResult result = run.run(error, recorder->wantsAllMemory());
  std::vector<BufferInfo> buffers = run.finishMemory();
  turn.end();
  LaunchOutcome& outcome = run.outcome;
  if (turn.collided()) {
    outcome.obstacle = "work in another stream changed its memory while it ran";
  } else if (turn.metUnknownWork()) {
    outcome.doubt = "a kernel that was not captured ran beside it";
  }
  if (error.get() != CUDA_SUCCESS) outcome.doubt = "other work failed while it ran";
  recording->finish(std::move(buffers), std::move(outcome));
  return result;
}

void touchRows(executive::Footprint& footprint, const Region& region, const Extent& extent,
               AccessKind kind) {
  for (std::uint64_t z = 0; z < extent.depth; ++z) {
    for (std::uint64_t y = 0; y < extent.height; ++y) {
      footprint.touch(region.at(0, y, z).address, extent.width, {kind});
    }
  }
}

}  // namespace

void setLaunchRecorder(LaunchRecorder* wanted) { recorder = wanted; }

executive::LaunchResult runAndRecord(const KernelLaunch& kernel, StickyError& error) {
  if (recorder == nullptr) return runWithDescendants(kernel, error);
  const std::uint64_t number = launches++;
  if (recorder->wants(number, kernel.launch.kernel->name)) return record(number, kernel, error);
  const Turn turn;
  return runWithDescendants(kernel, error);
}

MemoryWork::MemoryWork() : turn_(recorder != nullptr ? std::make_unique<Turn>() : nullptr) {}

MemoryWork::MemoryWork(const Copy& copy) {
  begin(copy.destination, &copy.source, copy.extent, true);
}

MemoryWork::MemoryWork(const Fill& fill) { begin(fill.destination, nullptr, fill.extent, true); }

MemoryWork::MemoryWork(Address address, std::uint64_t size) {
  begin({address}, nullptr, {size}, false);
}

MemoryWork::~MemoryWork() = default;

// What a kernel has asked for is part of its launch.
void MemoryWork::begin(const Region& destination, const Region* source, const Extent& extent,
                       bool waits) {
  if (executive::Footprint* const footprint = WatchedRun::currentFootprint()) {
    if (source != nullptr) touchRows(*footprint, *source, extent, AccessKind::Read);
    touchRows(*footprint, destination, extent, AccessKind::Write);
  } else if (recorder != nullptr) {
    const Address begin = destination.address;
    turn_ = std::make_unique<Turn>(
        std::vector<executive::TouchedSpan>{{begin, begin + destination.span(extent), true}},
        waits);
  }
}

}  // namespace ocelot::runtime
