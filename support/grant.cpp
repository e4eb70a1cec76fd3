#include "support/grant.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/nvidia_driver.h"
#include "support/text.h"

namespace ocelot {
namespace {

constexpr std::string_view kDeviceOrder = "nvidia, auto, emulated, llvm, amd, remote";
constexpr std::string_view kCpuDevices = "auto, emulated, llvm";

std::vector<std::string> wantedDevices(const Request& request) {
  std::vector<std::string> named = request.configuration.devices, wanted;
  const bool choosesCpuDevices =
      request.deviceSwitches.contains("emulated") || request.deviceSwitches.contains("llvm");
  if (!request.devicesListed && choosesCpuDevices) named = {"emulated"};
  for (const std::string& name : splitList(kDeviceOrder)) {
    auto count = std::ranges::count(named, name);
    const auto switched = request.deviceSwitches.find(name);
    if (!request.devicesListed && switched != request.deviceSwitches.end()) {
      count = switched->second ? 1 : 0;
    }
    wanted.insert(wanted.end(), count, name);
  }
  return wanted;
}

void grantDevices(Request& request, std::vector<std::string>& warnings) {
  std::vector<std::string> devices, missing;
  for (const std::string& name : wantedDevices(request)) {
    const bool exists = name == "nvidia" ? !findNvidiaDriver().empty()
                                         : std::ranges::count(splitList(kCpuDevices), name) != 0;
    (exists ? devices : missing).push_back(name);
  }
  const std::string_view instead = devices.empty() ? "; using the emulated device" : "";
  if (!missing.empty()) {
    warnings.push_back(
        fmt::format("devices not available here: {}{}", printable(joined(missing)), instead));
  } else if (devices.empty()) {
    warnings.push_back(fmt::format("every device is switched off{}", instead));
  }
  if (devices.empty()) devices = {"emulated"};
  unsigned& count = request.configuration.deviceCount;
  if (devices.size() * count > kMaxDevices) {
    warnings.push_back(fmt::format("there can be at most {} devices", kMaxDevices));
    devices.resize(std::min<std::size_t>(devices.size(), kMaxDevices));
    count = kMaxDevices / devices.size();
  }
  request.configuration.devices = std::move(devices);
}

bool usesGpu(const Configuration& configuration) {
  return std::ranges::count(configuration.devices, "nvidia") != 0;
}

void grantMetrics(Configuration& configuration, std::vector<std::string>& warnings) {
  MetricSettings& settings = configuration.metrics;
  if (settings.any() && usesGpu(configuration)) {
    warnings.emplace_back(
        "on the nvidia device only times and API calls are measured: its counts stay 0");
  }
  const CacheSettings& cache = settings.cache;
  const std::uint64_t setBytes = std::uint64_t{cache.lineBytes} * cache.ways;
  if (!settings.cacheSimulator) return;
  if (setBytes != 0 && cache.bytes != 0 && cache.bytes % setBytes == 0) return;
  warnings.emplace_back(
      "the cache is not simulated: trace.cacheSimulator.cacheSize must be a multiple of lineSize "
      "times associativity, and none may be 0");
  settings.cacheSimulator = false;
}

}  // namespace

Configuration grant(Request request, std::vector<std::string>& warnings) {
  Configuration& configuration = request.configuration;
  grantDevices(request, warnings);
  grantMetrics(configuration, warnings);
  if (configuration.timeoutSeconds != 0 && usesGpu(configuration))
    warnings.emplace_back("a launch on the nvidia device has no time limit");
  return std::move(configuration);
}

}  // namespace ocelot
