// Reports what a context still holds when it ends.
#include <fmt/core.h>

#include <map>

#include "ocelot/trace/finding.h"
#include "ocelot/trace/host_events.h"
#include "support/text.h"
#include "trace/checks.h"
#include "trace/locations/addresses.h"
#include "trace/locations/finding_places.h"
#include "trace/locations/heap_sites.h"

namespace ocelot::trace {
namespace {

class LeakChecker final : public Generator {
 public:
  explicit LeakChecker(std::shared_ptr<GeneratorServices> services)
      : services_(std::move(services)), memory_(services_->memory()) {}

  Events subscriptions() const override {
    return Events::Allocations | Events::Launches | Events::Contexts;
  }
  bool threadSafe() const override { return true; }

  void heapCall(const HeapEvent& event) override { heap_.add(event); }
  void launchEnds(const LaunchInfo& launch) override { heap_.launchEnds(launch); }

  void contextEnds(const ContextEndEvent& event) override {
    if (event.faulted) return;
    std::map<std::string, Leaks> byPlace;
    for (Allocation& allocation : leaked(event)) {
      Leaks& leaks = byPlace[keyOfFrames(releaserOf(allocation), placeOf(allocation))];
      leaks.bytes += allocation.size;
      if (leaks.count++ == 0) leaks.first = std::move(allocation);
    }
    for (const auto& [key, leaks] : byPlace) report(key, leaks, event.cause);
  }

 private:
  struct Leaks {
    Allocation first;
    std::uint64_t count = 0, bytes = 0;
  };

  std::vector<Allocation> leaked(const ContextEndEvent& event) const {
    std::vector<Allocation> all;
    for (const Address address : event.unfreed) {
      const std::optional<Allocation> allocation = memory_.atOrBefore(address);
      if (allocation && !allocation->freed) all.push_back(*allocation);
    }
    // These belong to no one context.
    if (event.cause != ContextEndEvent::Cause::ProcessExit) return all;
    for (auto next = memory_.after(0); next; next = memory_.after(next->address)) {
      const bool counts =
          next->kind == AllocationKind::Heap || next->origin == AllocationOrigin::Mapping;
      if (counts && !next->freed) all.push_back(*next);
    }
    return all;
  }

  std::vector<SourceLocation> placeOf(const Allocation& allocation) const {
    return allocation.kind == AllocationKind::Heap ? heap_.allocatedAt(allocation.address)
                                                   : services_->locate(allocation.allocatedAt);
  }

  void report(const std::string& key, const Leaks& leaks, ContextEndEvent::Cause cause) const {
    Finding finding{.kind = "leak", .key = key, .count = leaks.count};
    const bool atExit = cause == ContextEndEvent::Cause::ProcessExit;
    finding.message =
        fmt::format("{} is {}", AddressExplainer(*services_, &heap_).describe(leaks.first),
                    atExit ? "never freed" : "not freed before its context ends");
    finding.locations = inRole(placeOf(leaks.first), "allocated");
    if (leaks.count > 1) {
      finding.notes.push_back(fmt::format("{} are lost in all", counted(leaks.bytes, "byte")));
    }
    finding.notes.push_back(fmt::format("it needs {}", releaserOf(leaks.first)));
    addHostLineHint(finding);
    services_->findings().report(std::move(finding));
  }

  std::shared_ptr<GeneratorServices> services_;
  const MemoryMap& memory_;
  HeapSites heap_;
};

}  // namespace

template <>
Generators generatorsFor<Check::Leak>(const CheckSetup& setup) {
  return {std::make_shared<LeakChecker>(setup.services)};
}

}  // namespace ocelot::trace
