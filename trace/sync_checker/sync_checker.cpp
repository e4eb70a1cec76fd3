// Explains deadlocks, and barriers and masks that are misused. It hears nothing of correct ones.
#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include "trace/checks.h"
#include "trace/init_checker/init_checker.h"
#include "trace/sync_checker/deadlocks.h"
#include "trace/sync_checker/misuses.h"

namespace ocelot::trace {
namespace {

class SyncChecker final : public Generator {
 public:
  explicit SyncChecker(std::shared_ptr<GeneratorServices> services)
      : services_(std::move(services)) {}

  Events subscriptions() const override { return Events::Launches | Events::SyncFaults; }
  bool threadSafe() const override { return true; }

  void syncFault(const SyncFaultEvent& event) override {
    const std::lock_guard lock(mutex_);
    const auto [entry, isNew] = misuses_[event.launch.id].try_emplace(
        {event.fault, event.site.stack, event.other != nullptr ? event.other->stack : Stack{}});
    std::optional<Finding>& finding = entry->second;
    if (isNew) finding = explainMisuse(event);
    if (!finding) return;
    if (isNew) return services_->findings().preview(*finding);
    ++finding->count;
  }

  void launchEnds(const LaunchInfo& launch) override {
    const std::lock_guard lock(mutex_);
    const auto ended = misuses_.extract(launch.id);
    if (!ended) return;
    for (auto& [site, finding] : ended.mapped()) {
      if (finding) services_->findings().report(std::move(*finding));
    }
  }

  void deadlock(const DeadlockEvent& event) override {
    for (Finding& finding : explainDeadlock(event, *services_))
      services_->findings().report(std::move(finding));
  }

 private:
  using Stack = std::vector<const InstructionInfo*>;
  using Site = std::tuple<SyncFault, Stack, Stack>;

  std::shared_ptr<GeneratorServices> services_;
  std::mutex mutex_;
  // For each running launch. A site that is no mistake has no finding.
  std::map<std::uint64_t, std::map<Site, std::optional<Finding>>> misuses_;
};

}  // namespace

template <>
Generators generatorsFor<Check::Sync>(const CheckSetup& setup) {
  const auto checker = std::make_shared<SyncChecker>(setup.services);
  // The init checker follows what is shuffled from absent lanes, and one of it is enough.
  if (setup.runs(Check::Init)) return {checker};
  return {makeInitChecker(setup.services, {.memory = false, .shuffles = true}), checker};
}

}  // namespace ocelot::trace
