#include "trace/locations/kernel_frames.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/diagnostics.h"
#include "trace/locations/library_code.h"

namespace ocelot::trace {

std::vector<const InstructionInfo*> callStack(const InstructionInfo& instruction,
                                              const CallSite* caller, std::size_t mostCallers) {
  std::vector stack{&instruction};
  for (; caller != nullptr && stack.size() <= mostCallers; caller = caller->caller)
    stack.push_back(caller->instruction);
  return stack;
}

std::vector<SourceLocation> kernelFrames(std::span<const InstructionInfo* const> stack,
                                         std::string_view role) {
  constexpr std::size_t kMostFrames = 17;
  std::vector<SourceLocation> locations;
  for (const InstructionInfo* instruction : stack.first(std::min(stack.size(), kMostFrames))) {
    std::vector<SourceLocation> chain = instruction->sourceChain();
    if (chain.empty()) chain.emplace_back();
    if (chain.back().function.empty()) chain.back().function = demangle(instruction->function());
    for (SourceLocation& location : chain) {
      location.role = &location == &chain.front() ? "called from" : "inlined at";
      locations.push_back(location);
    }
  }
  if (locations.empty()) locations.emplace_back();

  // With -G, intrinsics are functions that have no lines and reserved names.
  const auto isUsers = [](const SourceLocation& location) {
    return location.line > 0
               ? !isLibraryFile(location.file)
               : !isLibraryFunction(location.function) && !location.function.starts_with("__");
  };
  if (std::ranges::any_of(locations, isUsers)) {
    for (SourceLocation& location : std::ranges::stable_partition(locations, isUsers)) {
      location.role = "library";
    }
  }
  locations.front().role = role;
  return locations;
}

std::string coordinates(const Dim3& at) { return fmt::format("({},{},{})", at.x, at.y, at.z); }

}  // namespace ocelot::trace
