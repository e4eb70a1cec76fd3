#include "trace/memory_checker/memory_checker.h"

#include <fmt/core.h>

#include "ocelot/trace/access_events.h"
#include "ocelot/trace/finding.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/host_events.h"
#include "ocelot/trace/work_events.h"
#include "support/text.h"
#include "trace/checks.h"
#include "trace/locations/addresses.h"
#include "trace/locations/finding_places.h"
#include "trace/locations/heap_sites.h"
#include "trace/memory_checker/device_pointers.h"
#include "trace/memory_checker/fault_tally.h"
#include "trace/memory_checker/kernel_faults.h"
#include "trace/stream_checker/lifetime_checker.h"

namespace ocelot::trace {
namespace {

class MemoryChecker final : public Generator {
 public:
  explicit MemoryChecker(std::shared_ptr<GeneratorServices> services)
      : services_(std::move(services)),
        memory_(services_->memory()),
        addresses_(*services_, &heap_) {}

  Events subscriptions() const override {
    return Events::Launches | Events::Faults | Events::Allocations | Events::Copies;
  }
  Events subscriptionsFor(std::string_view kernel) const override {
    return services_->isChecked(kernel) ? subscriptions() : Events::None;
  }
  bool threadSafe() const override { return true; }

  void fault(const FaultEvent& event) override {
    if (event.lanes == 0) return;
    const std::optional<FaultRecord> first = tally_.add(event, memory_);
    if (!first) return;
    const CountedFault fault{&*first, 1};
    services_->findings().preview(explainFaults({&fault, 1}, event.launch, addresses_).front());
  }

  void heapCall(const HeapEvent& event) override { heap_.add(event); }

  void launchEnds(const LaunchInfo& launch) override {
    heap_.launchEnds(launch);
    const std::vector<FaultTally::Entry> entries = tally_.take(launch);
    if (entries.empty()) return;
    std::vector<CountedFault> faults;
    for (const FaultTally::Entry& entry : entries) faults.push_back({&entry.record, entry.count});
    for (Finding& finding : explainFaults(faults, launch, addresses_)) {
      services_->findings().report(std::move(finding));
    }
  }

  void copy(const CopyEvent& event) override {
    // Both sides of a copy in the wrong direction are at fault, but it is one mistake.
    if (checkSide(event, event.destination, "write", "destination") && event.source) {
      checkSide(event, *event.source, "read", "source");
    }
  }

  void invalidFree(const InvalidFreeEvent& event) override {
    const Target target = findTarget(memory_, event.address);
    Finding finding = findingAtCall(event.call);
    addresses_.explainBadFree(finding, event.call, target, /*byKernel=*/false);
    if (target.isInside()) addresses_.addHistory(finding, target);
    reportCall(std::move(finding));
  }

  void workEnds(const WorkEvent& event) override {
    if (event.refused == nullptr) return;
    const Operand& operand = *event.refused;
    const Target target = findTarget(memory_, operand.box.address);
    const std::string action = fmt::format("{}'s {} of {} ({})", event.call,
                                           operand.use == OperandUse::Read ? "read" : "write",
                                           operand.name, counted(operand.box.extent(), "byte"));
    Finding finding =
        findingInHost(event.call, services_->locate({event.addedAt.begin(), event.addedAt.end()}));
    addresses_.addHistory(finding, target);
    if (operand.isMisaligned()) {
      finding.kind = kMisaligned;
      finding.message = fmt::format("{} is not aligned to {} bytes", action, operand.alignment);
    } else {
      addresses_.explainBadRange(finding, action, target, operand.box.extent());
      addShape(finding, operand);
    }
    reportCall(std::move(finding));
  }

 private:
  static void addShape(Finding& finding, const Operand& operand) {
    const Box& box = operand.box;
    if (box.height == 1 || box.pitch == box.width || finding.kind != kOutOfBounds) return;
    finding.notes.push_back(
        fmt::format("{} is taken as {} runs of {}, {} bytes apart: check its sizes, and its "
                    "leading dimension or stride",
                    operand.name, box.height, counted(box.width, "byte"), box.pitch));
  }

  bool checkSide(const CopyEvent& event, const CopyEvent::Side& side, std::string_view access,
                 std::string_view role) {
    if (isValid(memory_, side)) return true;
    const Target target = findTarget(memory_, side.address);
    Finding finding = findingAtCall(event.call);
    if (target.region == Target::Region::Host) {
      finding.kind = kApiError;
      finding.message = fmt::format("{} needs device memory as its {}, but {:#x} is host memory",
                                    event.call, role, side.address);
      if (event.source) {
        finding.notes.emplace_back("check the direction of the copy; the destination comes first");
      }
    } else {
      const std::string action =
          fmt::format("{}'s {} of {}", event.call, access, counted(side.extent, "byte"));
      addresses_.addHistory(finding, target);
      addresses_.explainBadRange(finding, action, target, side.extent);
      addresses_.addNearby(finding, target);
    }
    reportCall(std::move(finding));
    return false;
  }

  Finding findingAtCall(std::string_view call) const {
    return findingInHost(call, services_->locate(services_->hostStack()));
  }

  void reportCall(Finding finding) {
    addHostLineHint(finding);
    services_->findings().report(std::move(finding));
  }

  std::shared_ptr<GeneratorServices> services_;
  const MemoryMap& memory_;
  HeapSites heap_;
  AddressExplainer addresses_;
  FaultTally tally_;
};

}  // namespace

std::shared_ptr<Generator> makeMemoryChecker(std::shared_ptr<GeneratorServices> services) {
  return std::make_shared<MemoryChecker>(std::move(services));
}

template <>
Generators generatorsFor<Check::Memory>(const CheckSetup& setup) {
  reportDevicePointers(setup.services);
  // The stream checker follows the lives of allocations too, and more exactly.
  if (setup.runs(Check::Stream)) return {makeMemoryChecker(setup.services)};
  return {makeMemoryChecker(setup.services), makeLifetimeChecker(setup.services)};
}

}  // namespace ocelot::trace
