#include "trace/session.h"

#include <execinfo.h>

#include <algorithm>
#include <array>

#include "ocelot/trace/generator.h"
#include "support/diagnostics.h"
#include "support/kernel_selection.h"
#include "support/process_findings.h"
#include "support/text.h"
#include "trace/checks.h"
#include "trace/debugger/debugger.h"
#include "trace/locations/host_frames.h"
#include "trace/metrics/metrics.h"
#include "trace/plugins/loader.h"
#include "trace/profiler/profiler.h"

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

bool runsOnNvidia(const Configuration& configuration) {
  return configuration.devices.front() == "nvidia";
}

Configuration withChecksThatCanRun(Configuration configuration) {
  if (!runsOnNvidia(configuration)) return configuration;
  const auto cannotRun = [](Check check) { return !infoOf(check).runsOnNvidia; };
  if (std::erase_if(configuration.checks, cannotRun) == 0) return configuration;
  std::vector<std::string> others;
  for (const CheckInfo& check : allChecks()) {
    if (check.runsOnNvidia) others.emplace_back(check.name);
  }
  printWarning("checks do not run on the nvidia device, except for " + joined(others, " and "));
  return configuration;
}

Generators makeCheckers(const CheckSetup& setup) {
  Generators checkers;
  const auto add = [&](const Generators& more) {
    checkers.insert(checkers.end(), more.begin(), more.end());
  };
#define OCELOT_CHECK(id, ...) \
  if (setup.runs(Check::id)) add(generatorsFor<Check::id>(setup));
#include "support/checks.def"
#undef OCELOT_CHECK
  // Pages are protected as a call returns, once all others have heard of it.
  std::ranges::stable_partition(checkers, [](const auto& checker) {
    return !overlap(checker->subscriptions(), Events::HostProtection);
  });
  return checkers;
}

}  // namespace

std::shared_ptr<GeneratorServices> makeServices(const Configuration& configuration,
                                                const MemoryMap& memory) {
  return std::make_shared<Services>(processFindings(configuration), memory);
}

void installGenerators(const Configuration& configuration, const MemoryMap& memory,
                       executive::Hooks& hooks) {
  auto services = makeServices(configuration, memory);
  if (configuration.debugger.enabled) {
    if (runsOnNvidia(configuration))
      printWarning("the debugger cannot stop kernels on the nvidia device");
    const debugger::Attachment attachment = debugger::attach(configuration.debugger, services);
    hooks.add(attachment.generator);
    services = attachment.services;
  }
  for (const std::string& path : configuration.plugins) hooks.add(loadPlugin(path, services));
  for (const auto& generator : metrics::makeGenerators(configuration.metrics, services))
    hooks.add(generator);
  for (const auto& generator : profiler::makeGenerators(services)) hooks.add(generator);
  for (const auto& checker : makeCheckers({services, withChecksThatCanRun(configuration)}))
    hooks.add(checker);
}

HostStack captureHostStack() {
  std::array<void*, kHostFrames> frames;
  return HostStack(frames.begin(), frames.begin() + backtrace(frames.data(), kHostFrames));
}

}  // namespace ocelot::trace
