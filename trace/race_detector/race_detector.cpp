// Finds accesses within a launch that conflict and that nothing orders. See docs/race-detector.md.
#include <deque>

#include "ocelot/trace/allocations.h"
#include "trace/checks.h"
#include "trace/race_detector/access_check.h"
#include "trace/race_detector/report.h"

namespace ocelot::trace::race {
namespace {

std::uint64_t clusterOf(const BlockEvent& event) {
  const Dim3 &grid = event.launch.grid, &shape = event.launch.cluster, &block = event.block;
  return shape == Dim3{} ? grid.indexOf(block) : (grid / shape).indexOf(block / shape);
}

class RaceDetector final : public Generator {
 public:
  RaceDetector(std::shared_ptr<GeneratorServices> services, bool ignoreIrrelevantWrites)
      : services_(std::move(services)), reporter_(*services_, ignoreIrrelevantWrites) {}

  Events subscriptions() const override {
    return Events::Launches | Events::Blocks | Events::GlobalAccesses | Events::SharedAccesses |
           Events::Barriers | Events::Synchronization;
  }
  Events subscriptionsFor(std::string_view kernel) const override {
    return services_->isChecked(kernel) ? subscriptions() : Events::None;
  }
  bool threadSafe() const override { return true; }

  void launchBegins(const LaunchInfo& info) override {
    const std::lock_guard lock(mutex_);
    LaunchState* launch = find(nullptr);
    if (launch == nullptr) launch = &launches_.emplace_back(reporter_);
    ++launch->uses;
    launch->layout = Layout(info);
    launch->lastWorker = -1;
    launch->hasSeveralWorkers = false;
    launch->info = &info;
  }

  void launchEnds(const LaunchInfo& info) override {
    LaunchState& launch = launchOf(info);
    launch.sites.clear();
    launch.shadow.clear();
    launch.flags.clear();
    launch.reported.clear();
    launch.info = nullptr;
  }

  void blockBegins(const BlockEvent& event) override {
    if (event.rank != 0) return;
    ClusterState& cluster = of(event);
    if (cluster.launch == nullptr || cluster.launch->info != &event.launch ||
        cluster.launch->uses != cluster.use) {
      cluster.launch = &launchOf(event.launch);
      cluster.use = cluster.launch->uses;
      cluster.purse = nullptr;
      cluster.lastCounter = 0;
    }
    LaunchState& launch = *cluster.launch;
    cluster.number = launch.layout.cluster(launch.layout.ofBlock(clusterOf(event), 0));
    cluster.order.begin(event.launch, launch.layout, cluster.number, launch.flags);
    cluster.shared.resize(event.launch.cluster.volume());
    for (SharedShadow& shared : cluster.shared) shared.clear();
    cluster.defersReads = cluster.mayDefer = cluster.shared.size() == 1;
    cluster.deferred.clear();
  }

  void access(const AccessEvent& event) override {
    ClusterState& cluster = of(event);
    const AccessSemantics& semantics = event.semantics;
    const bool immediate = semantics.completion == Completion::Immediate;
    // Which lane gets which element of a matrix is not told, so all have a part in each.
    const bool together = semantics.byWholeWarp && immediate;
    if (together) cluster.order.meet(event, true, true);
    checkAccess(cluster, event);
    if (together) cluster.order.meet(event, true, true);
    if (event.kind == AccessKind::Read) return;
    if (semantics.completion == Completion::Mbarrier) cluster.order.signal(event);
    if (immediate && semantics.operation != AtomicOperation::Mbarrier &&
        (semantics.order != MemoryOrder::Weak || semantics.bypassesL1)) {
      if (isGridBarrier(cluster, event)) cluster.order.arriveAtGrid(event);
      cluster.order.publish(event);
    }
  }

  void observed(const AccessEvent& event) override {
    if (event.space == MemorySpace::Global || event.space == MemorySpace::Shared)
      of(event).order.observe(event);
  }

  void barrier(const BarrierEvent& event) override {
    if (!event.waits) of(event).order.arrive(event);
  }

  void barrierCompletes(const BarrierCompletionEvent& event) override {
    ClusterState& cluster = of(event);
    cluster.order.complete(event);
    if (!event.wholeBlock) return;
    cluster.deferred.clear();
    cluster.defersReads = cluster.mayDefer;
  }

  void meeting(const MeetingEvent& event) override {
    of(event).order.meet(event, event.ordersMemory, event.wholeWarp);
  }
  void fence(const FenceEvent& event) override { of(event).order.fence(event); }
  void clusterBarrier(const ClusterBarrierEvent& event) override {
    of(event).order.clusterBarrier(event);
  }
  void mbarrier(const MbarrierEvent& event) override { of(event).order.mbarrier(event); }
  void mbarrierPhase(const MbarrierPhaseEvent& event) override {
    of(event).order.completePhase(event);
  }
  void asyncGroup(const AsyncGroupEvent& event) override { of(event).order.asyncGroup(event); }

 private:
  ClusterState& of(const BlockEvent& event) { return clusters_[event.clusterSlot]; }

  bool isGridBarrier(ClusterState& cluster, const AccessEvent& event) const {
    if (event.semantics.operation != AtomicOperation::Add || !releases(event.semantics.order) ||
        event.space != MemorySpace::Global) {
      return false;
    }
    if (cluster.lastCounter != event.begin) {
      const std::optional<Allocation> allocation = services_->memory().atOrBefore(event.begin);
      cluster.lastCounter = event.begin;
      cluster.countsForGrid = allocation && allocation->name == "grid barrier" &&
                              event.begin - allocation->address < allocation->size;
    }
    return cluster.countsForGrid;
  }

  LaunchState* find(const LaunchInfo* info) {
    const auto found = std::ranges::find(
        launches_, info, [](const LaunchState& launch) { return launch.info.load(); });
    return found != launches_.end() ? &*found : nullptr;
  }

  LaunchState& launchOf(const LaunchInfo& info) {
    const std::lock_guard lock(mutex_);
    return *find(&info);
  }

  std::shared_ptr<GeneratorServices> services_;
  Reporter reporter_;
  PerBlock<ClusterState> clusters_;
  std::mutex mutex_;
  std::deque<LaunchState> launches_;  // As many as have run at once.
};

}  // namespace
}  // namespace ocelot::trace::race

namespace ocelot::trace {

template <>
Generators generatorsFor<Check::Race>(const CheckSetup& setup) {
  return {std::make_shared<race::RaceDetector>(setup.services,
                                               setup.configuration.ignoreIrrelevantWrites)};
}

}  // namespace ocelot::trace
