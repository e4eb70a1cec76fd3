#include "trace/stream_checker/sites.h"

#include <array>
#include <map>
#include <mutex>
#include <tuple>

#include "trace/locations/kernel_frames.h"

namespace ocelot::trace {
namespace {

constexpr int kMostCallers = 8, kMostCallersShown = 16;

// A number for the instruction and its callers.
std::uint64_t pathOf(const WarpEvent& event) {
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  std::uint64_t path = reinterpret_cast<std::uintptr_t>(&event.instruction) * kOdd;
  const CallSite* call = event.caller;
  for (int depth = 0; call != nullptr && depth < kMostCallers; ++depth, call = call->caller) {
    path = (path ^ reinterpret_cast<std::uintptr_t>(call->instruction)) * kOdd;
  }
  return path;
}

// Another module may come to have the addresses of one that is unloaded, so the key says more.
const Site& lookUp(const WarpEvent& event, std::uint64_t path) {
  static std::mutex mutex;
  static auto& sites = *new std::map<std::tuple<std::uint64_t, std::uint32_t, std::size_t>, Site>;
  const std::size_t kernel = std::hash<std::string_view>{}(event.launch.kernel);
  const std::lock_guard lock(mutex);
  const auto [entry, isNew] = sites.try_emplace({path, event.instruction.index(), kernel});
  if (!isNew) return entry->second;
  const std::vector stack = callStack(event.instruction, event.caller, kMostCallersShown);
  return entry->second = {std::string(event.launch.kernel), kernelFrames(stack, "access")};
}

}  // namespace

const Site& siteOf(const WarpEvent& event) {
  struct Recent {
    std::uint64_t launch, path;
    const Site* site;
  };
  constexpr int kIndexBits = 8;
  thread_local std::array<Recent, 1 << kIndexBits> recents{};
  const std::uint64_t path = pathOf(event);
  Recent& recent = recents[path >> (64 - kIndexBits)];
  if (recent.path != path || recent.launch != event.launch.id) {
    recent = {event.launch.id, path, &lookUp(event, path)};
  }
  return *recent.site;
}

}  // namespace ocelot::trace
