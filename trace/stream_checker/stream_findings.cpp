#include "trace/stream_checker/stream_findings.h"

#include <fmt/core.h>

#include <utility>

#include "support/diagnostics.h"
#include "support/text.h"
#include "trace/locations/addresses.h"
#include "trace/locations/finding_places.h"

namespace ocelot::trace {
namespace {

constexpr const char* kStreamRace = "stream-race";
// For one piece of work. It may be unordered with thousands of others.
constexpr std::size_t kMostPairs = 16;

std::string_view nounOf(const Access& access) {
  switch (access.work->kind) {
    case WorkKind::Allocate: return "allocation";
    case WorkKind::Free: return "free";
    default: break;
  }
  const bool isLaunch = access.work->kind == WorkKind::Launch && !access.work->isHostAccess();
  if (isLaunch && access.site == nullptr) return "use";
  if (access.use == Use::Atomic) return "atomic";
  return access.use == Use::Read || access.use == Use::Poll ? "read" : "write";
}

std::string_view kernelOf(const Access& access) {
  return access.site != nullptr ? access.site->kernel : access.work->kernel;
}

// "the write by kernel fill(int*) in stream 7"
std::string describe(const Access& access) {
  const Work& work = *access.work;
  if (work.isHostAccess()) return fmt::format("the host's {}", nounOf(access));
  std::string agent(work.call);
  if (!kernelOf(access).empty()) {
    agent = "kernel " + printable(demangle(kernelOf(access)), 80);
  } else if (work.inGraph && work.kind != WorkKind::Library) {
    agent = work.kind == WorkKind::Copy   ? "a copy node"
            : work.kind == WorkKind::Fill ? "a memset node"
                                          : "a node";
  }
  const std::string place = work.inGraph       ? " in a graph"
                            : work.stream != 0 ? fmt::format(" in stream {}", work.stream)
                                               : "";
  return fmt::format("the {} by {}{}", nounOf(access), agent, place);
}

std::string adviceFor(const Work& first, const Work& second) {
  if (first.isHostAccess() || second.isHostAccess()) {
    return "the host must wait first: cudaStreamSynchronize, cudaEventSynchronize or "
           "cudaDeviceSynchronize";
  }
  if (first.inGraph && second.inGraph && first.stream == second.stream) {
    return "the graph needs an edge between the two nodes; in a capture, an event makes one";
  }
  return "record an event after the first, and make the other stream wait for it with "
         "cudaStreamWaitEvent; the default stream does not wait for non-blocking ones";
}

}  // namespace

void StreamFindings::reportRace(const Access& first, const Access& second, Address address) {
  // The order of the program, not that of this run. The host's accesses come last.
  const bool isInOrder = second.work->isHostAccess() ||
                         (!first.work->isHostAccess() && first.work->id < second.work->id);
  defer(Mistake::Race, isInOrder ? first : second, isInOrder ? second : first, address);
}

void StreamFindings::reportEarlyUse(const Access& use,
                                    const std::shared_ptr<const Work>& allocation,
                                    Address address) {
  defer(Mistake::EarlyUse, {allocation, Use::Write, nullptr}, use, address);
}

void StreamFindings::reportLateUse(const Access& use, const std::shared_ptr<const Work>& free,
                                   Address address) {
  defer(free->precedes(*use.work) ? Mistake::UseAfterFree : Mistake::UnorderedFree, use,
        {free, Use::Write, nullptr}, address);
}

void StreamFindings::defer(Mistake mistake, const Access& first, const Access& second,
                           Address address) {
  if (pairs_.size() == kMostPairs ||
      !pairs_.emplace(first.work.get(), first.site, second.work.get(), second.site).second) {
    return;
  }
  deferred_.emplace_back([this, mistake, first, second, address] {
    // Other processes may order the uses of memory that is shared with them.
    const std::optional<Allocation> allocation = services_.memory().atOrBefore(address);
    if (allocation && allocation->origin == AllocationOrigin::Shared) return;
    services_.findings().report(explain(mistake, first, second, address));
  });
}

std::vector<StreamFindings::Deferred> StreamFindings::take() {
  pairs_.clear();
  return std::exchange(deferred_, {});
}

// Returns what tells this access from others.
std::string StreamFindings::addAccess(Finding& finding, const Access& access) const {
  const std::size_t first = finding.locations.size();
  std::string_view role = nounOf(access);
  if (access.site != nullptr) {
    addLocations(finding, access.site->locations);
    for (std::size_t i = first; i < finding.locations.size(); ++i) {
      if (finding.locations[i].role == "access") finding.locations[i].role = role;
    }
    role = access.work->inGraph ? "node added" : "launched";
  }
  addLocations(finding, inRole(services_.locate(access.work->stack), role));
  for (std::size_t i = first; i < finding.locations.size(); ++i) {
    const SourceLocation& at = finding.locations[i];
    if (at.role != "library") return fmt::format("{}:{} {}", at.file, at.line, at.function);
  }
  return std::string(access.work->call);
}

Finding StreamFindings::explain(Mistake mistake, const Access& first, const Access& second,
                                Address address) const {
  const AddressExplainer addresses(services_);
  const Target target = findTarget(services_.memory(), address);
  const std::string object =
      target.isInside() ? addresses.describe(*target.allocation) : fmt::format("{:#x}", address);
  Finding finding{.kind = kStreamRace};
  switch (mistake) {
    case Mistake::Race:
      finding.message =
          fmt::format("nothing orders {} and {}, in {}", describe(first), describe(second), object);
      break;
    case Mistake::EarlyUse:
      finding.message =
          fmt::format("nothing makes {} wait for {}", describe(second), describe(first));
      break;
    case Mistake::UseAfterFree:
      finding.kind = kUseAfterFree;
      finding.message =
          fmt::format("{} comes after {}, of {}", describe(first), describe(second), object);
      break;
    case Mistake::UnorderedFree:
      finding.kind = kUseAfterFree;
      finding.message = fmt::format("nothing makes {} wait for {}, in {}", describe(second),
                                    describe(first), object);
      break;
  }
  const std::string one = addAccess(finding, first), other = addAccess(finding, second);
  finding.key = std::min(one, other) + " / " + std::max(one, other);
  // It concerns both kernels, so either may be the one that the user has chosen.
  const auto isChecked = [this](const Access& access) {
    return !kernelOf(access).empty() && services_.isChecked(kernelOf(access));
  };
  finding.kernel = kernelOf(isChecked(first) || kernelOf(second).empty() ? first : second);
  if (target.isInside()) {
    finding.notes.push_back(
        fmt::format("address: {:#x}, offset {}", address, address - target.allocation->address));
  }
  if (mistake != Mistake::UseAfterFree)
    finding.notes.push_back(adviceFor(*first.work, *second.work));
  const auto lacksLine = [](const SourceLocation& at) { return at.line == 0; };
  if (std::ranges::any_of(finding.locations, lacksLine)) {
    finding.notes.emplace_back("compile with -lineinfo and -g to see all lines");
  }
  return finding;
}

}  // namespace ocelot::trace
