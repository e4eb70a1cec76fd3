#include "trace/session.h"

#include <execinfo.h>

#include <array>

#include "ocelot/trace/generator.h"
#include "support/diagnostics.h"
#include "support/kernel_selection.h"
#include "support/process_findings.h"
#include "trace/debugger/debugger.h"
#include "trace/host_checkers/host_checkers.h"
#include "trace/init_checker/init_checker.h"
#include "trace/locations/host_frames.h"
#include "trace/memory_checker/memory_checker.h"
#include "trace/metrics/metrics.h"
#include "trace/plugins/loader.h"
#include "trace/profiler/profiler.h"
#include "trace/race_detector/race_detector.h"
#include "trace/stream_checker/stream_checker.h"
#include "trace/sync_checker/sync_checker.h"

namespace ocelot::trace {
namespace {

// Enough to get out of an unoptimised Thrust allocator.
constexpr int kHostFrames = 40;

class Services final : public GeneratorServices {
 public:
  Services(FindingSink& sink, const MemoryMap& memory) : sink_(sink), memory_(memory) {}

  FindingSink& findings() override { return sink_; }
  const MemoryMap& memory() const override { return memory_; }
  HostStack hostStack() const override { return captureHostStack(); }
  std::vector<SourceLocation> locate(const HostStack& stack) const override {
    return applicationFrames(stack);
  }
  bool isChecked(std::string_view kernel) const override { return isCheckedKernel(kernel); }

 private:
  FindingSink& sink_;
  const MemoryMap& memory_;
};

}  // namespace

std::shared_ptr<GeneratorServices> makeServices(const Configuration& configuration,
                                                const MemoryMap& memory) {
  return std::make_shared<Services>(processFindings(configuration), memory);
}

void installGenerators(const Configuration& configuration, const MemoryMap& memory,
                       executive::Hooks& hooks) {
  auto services = makeServices(configuration, memory);
  if (configuration.debugger.enabled) {
    if (configuration.devices.front() == "nvidia")
      printWarning("the debugger cannot stop kernels on the nvidia device");
    const debugger::Attachment attachment = debugger::attach(configuration.debugger, services);
    hooks.add(attachment.generator);
    services = attachment.services;
  }
  for (const std::string& path : configuration.plugins) hooks.add(loadPlugin(path, services));
  for (const auto& generator : metrics::makeGenerators(configuration.metrics, services))
    hooks.add(generator);
  for (const auto& generator : profiler::makeGenerators(services)) hooks.add(generator);
  if (configuration.checkMemory) hooks.add(makeMemoryChecker(services));
  if (configuration.checkInit || configuration.checkSync)
    hooks.add(makeInitChecker(services, {configuration.checkInit, configuration.checkSync}));
  if (configuration.checkSync) hooks.add(makeSyncChecker(services));
  if (configuration.checkRace)
    hooks.add(makeRaceDetector(services, configuration.ignoreIrrelevantWrites));
  if (configuration.checkMemory) reportDevicePointers(services);
  if (configuration.checkLeak) hooks.add(makeLeakChecker(services));
  if (configuration.checkApi) hooks.add(makeApiChecker(services, configuration.checkMemory));
  // Last, because it protects pages when a call returns.
  if (configuration.checkStream) {
    hooks.add(makeStreamChecker(services));
  } else if (configuration.checkMemory) {
    hooks.add(makeLifetimeChecker(services));
  }
}

HostStack captureHostStack() {
  std::array<void*, kHostFrames> frames;
  return HostStack(frames.begin(), frames.begin() + backtrace(frames.data(), kHostFrames));
}

}  // namespace ocelot::trace
