#include "executive/llvm/llvm_device.h"

#include <cstdlib>

#include "executive/emulated/emulated_device.h"
#include "executive/llvm/backend_loader.h"
#include "executive/llvm/tiers.h"
#include "support/configuration.h"
#include "support/diagnostics.h"
#include "support/user_folders.h"

namespace ocelot::jit {
namespace {

std::string usualCacheFolder() {
  const std::string folder = userCacheFolder();
  return folder.empty() ? folder : folder + "/kernels";
}

Options::Effort effortFor(std::string_view level) {
  if (level == "full" || level == "aggressive") return Options::Effort::Full;
  return level == "basic" || level == "space" ? Options::Effort::Basic : Options::Effort::None;
}

}  // namespace

Options configuredOptions(Options::When when) {
  const Configuration& settings = configuration();
  return {when, effortFor(settings.optimizationLevel),
          settings.cacheKernels ? usualCacheFolder() : "", settings.verbose, settings.namesForPerf};
}

std::unique_ptr<executive::Device> makeDevice(executive::DeviceMemory& memory,
                                              const executive::Hooks& hooks,
                                              const executive::DeviceOptions& deviceOptions,
                                              const Options& options) {
  if (options.when == Options::When::AtOnce && deviceOptions.ordinal == 0 &&
      !whyUnavailable().empty()) {
    printWarning("the llvm device interprets every kernel: " + whyUnavailable());
  }
  return emulated::makeDevice(
      memory, hooks, deviceOptions,
      [options, seed = deviceOptions.seed](const executive::Kernel& kernel,
                                           const executive::Hooks& watching) {
        return makeSpeedup(kernel.name, watching, seed, options);
      });
}

}  // namespace ocelot::jit
