#include "executive/emulated/grid_job.h"

#include <fmt/core.h>
#include <xmmintrin.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <optional>
#include <thread>
#include <utility>

#include "executive/emulated/handlers/control.h"
#include "executive/emulated/machine/deadlock.h"
#include "executive/emulated/machine/speedup.h"
#include "executive/emulated/machine/spin_probe.h"
#include "executive/emulated/stepping/stepped_launch.h"
#include "executive/hardware.h"
#include "executive/launch.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/launch_info.h"

namespace ocelot::emulated {
namespace {

using Clock = std::chrono::steady_clock;
using Clusters = std::vector<std::unique_ptr<Cluster>>;

// Other workers are woken for a grid this large, or once a smaller one has taken this long.
constexpr std::uint64_t kThreadsWorthSharing = 16384;
constexpr std::chrono::microseconds kTimeWorthSharing{20};
// That compiled code runs in one turn. A more urgent launch waits for them.
constexpr std::uint64_t kMostBlocksInATurn = 32;

// Rounds of polling before a cluster gives way: when it is the worker's only one, and when not.
constexpr unsigned kFirstPatience = 256, kLaterPatience = 4;
constexpr unsigned kFruitlessTurnsBeforeYield = 64;
// A loop around a barrier and a plain load may be waiting too, though it does not look so.
constexpr unsigned kBusyTurnsBeforeDoubt = 2048;

// A block that polls may wait for all before it in its run, which must then be resident together.
constexpr std::uint64_t kLongestPollingShuffle = 32;

constexpr std::chrono::microseconds kTimeBetweenLooks{200};
constexpr unsigned kMostTurnsBetweenLooks = 64;
constexpr unsigned kTurnsBetweenSupervisions = 32;

// What an H100 holds at once, and so what a kernel may count on.
std::uint64_t mostResidentClusters(const LaunchState& launch) {
  const LaunchInfo& info = launch.info;
  const std::uint64_t shared =
      executive::kReservedSharedBytes + info.staticSharedBytes + info.dynamicSharedBytes;
  const std::uint64_t each = std::min<std::uint64_t>(
      {executive::kBlocksPerMultiprocessor,
       executive::kThreadsPerMultiprocessor / executive::alignUp(info.block.volume(), kWarpSize),
       executive::kSharedBytesPerMultiprocessor / shared});
  return executive::kMultiprocessors * std::max<std::uint64_t>(each, 1) /
         launch.clusterShape.volume();
}

bool isWorthSharing(const LaunchState& launch) {
  return launch.clusterGrid.volume() > 1 &&
         launch.info.grid.volume() >= kThreadsWorthSharing / launch.info.block.volume();
}

bool startsUnnoticed(const LaunchState& launch) {
  return !launch.code.polls && launch.seed == 0 && !launch.watchesSync &&
         launch.request.watch == nullptr && !launch.hooks.serial() &&
         !launch.hooks.wants(Events::Blocks);
}

std::vector<std::uint16_t> shuffledIndices(std::uint64_t count, std::uint64_t seed) {
  std::vector<std::uint16_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  executive::Random(seed, ~count).shuffle(indices.data(), indices.size());
  return indices;
}

// The application's floating-point mode neither reaches kernels nor is changed by them.
class KernelFloatMode {
 public:
  KernelFloatMode() { _mm_setcsr(controlWordFor({})); }
  ~KernelFloatMode() { _mm_setcsr(saved_); }

 private:
  const unsigned saved_ = _mm_getcsr();
};

}  // namespace

class GridJob::Worker {
 public:
  Worker(GridJob& job, executive::WorkerPool::Seat& seat, Clusters& clusters)
      : job_(job), seat_(seat), clusters_(clusters) {
    if (!job.launch_.watchesSync) return;
    thread_.emplace(&job);
    // The first worker is the thread that brought the job.
    if (job.waitingForSeat_) job.waitingForSeat_.reset();
  }

  void run() {
    if (isWorthSharing(job_.launch_)) share();
    if (!shared_ && job_.total_ > 1) start_ = Clock::now();
    while (resident_ > 0 || admit()) {
      if (stops()) return;
      const bool progress = takeTurns(), circles = thread_ && allCircle();
      if (thread_ && !circles) thread_->moves();
      if (progress && !circles) {
        fruitlessTurns_ = 0;
        continue;
      }
      const std::size_t before = resident_;
      while (resident_ < 2 * before && admit()) {
      }
      if (circles && resident_ == before && standsStill()) return;
      // Perhaps the host, or a thread with no core, is what they wait for.
      if (++fruitlessTurns_ >= kFruitlessTurnsBeforeYield) std::this_thread::yield();
    }
    chargeForInterpreting();
  }

 private:
  void share() {
    if (!job_.launch_.hooks.serial() && !job_.stepped_) job_.pool_.offer(job_);
    shared_ = true;
  }

  bool stops() {
    turnsUnsupervised_ += resident_;
    if (turnsUnsupervised_ >= kTurnsBetweenSupervisions) {
      turnsUnsupervised_ = 0;
      const std::uint64_t unstarted = job_.shares_.unclaimed() + (run_.end - run_.next);
      job_.supervision_.look((job_.total_ - unstarted) * job_.launch_.clusterShape.volume());
    }
    if (!job_.supervision_.mustStop()) return false;
    for (const auto& cluster : residents()) recordWaits(*cluster);
    return true;
  }

  bool claim() {
    // A block that polls is likely to wait for the one before it.
    run_ = job_.shares_.claim(ownShare_, job_.launch_.code.polls || !shared_);
    return run_.next < run_.end;
  }

  std::span<const std::unique_ptr<Cluster>> residents() const {
    return std::span(clusters_).first(resident_);
  }

  bool allCircle() const {
    return resident_ > 0 &&
           std::ranges::all_of(residents(), [](const std::unique_ptr<Cluster>& cluster) {
             return cluster->state<SpinProbe>().circles();
           });
  }

  // While all its clusters go round in circles. True once that is known to be so everywhere.
  bool standsStill() {
    if (std::ranges::all_of(residents(), [](const std::unique_ptr<Cluster>& cluster) {
          return cluster->state<SpinProbe>().hasLapped();
        })) {
      for (const auto& cluster : residents()) cluster->state<SpinProbe>().beginLap();
      thread_->lapped();
    }
    if (!thread_->deadlocked()) return false;
    job_.standsStill_ = true;
    for (const auto& cluster : residents()) recordWaits(*cluster);
    return true;
  }

  void sample(Cluster& cluster) {
    SpinProbe& probe = cluster.state<SpinProbe>();
    probe.sample(cluster);
    if (probe.isDeadlocked()) abortInDeadlock(cluster);
  }

  // Whether a kernel that polls finishes may not depend on the number of workers.
  bool takeRoom() {
    if (!job_.launch_.code.polls) return resident_ < job_.capacity_;
    std::uint64_t taken = job_.resident_;
    while (taken < job_.capacity_ && !job_.resident_.compare_exchange_weak(taken, taken + 1)) {
    }
    return taken < job_.capacity_;
  }

  void leaveRoom() {
    if (job_.launch_.code.polls) --job_.resident_;
  }

  bool admit() {
    if (resident_ == 0 && !job_.launch_.hooks.serial()) seat_.serveMoreUrgent();
    if (!takeRoom()) return false;
    if (run_.next == run_.end && !claim()) {
      leaveRoom();
      return false;
    }
    if (resident_ == clusters_.size()) clusters_.push_back(std::make_unique<Cluster>());
    Cluster& cluster = *clusters_[resident_];
    if (resident_++ == bound_) {
      cluster.bind(job_.launch_);
      ++bound_;
    }
    cluster.worker = seat_.number();
    cluster.start(job_.clusterInTurn(run_.next++));
    if (cluster.accelerator && resident_ == 1 && cluster.blocks.size() == 1 &&
        job_.startsUnnoticed_)
      cluster.accelerator->mayGoOn(run_.next, std::min(run_.end, run_.next + kMostBlocksInATurn));
    return true;
  }

  // The clock is read before the first turn, and then ever more seldom while turns are short.
  void considerCompiling(Cluster& cluster) {
    if (speedup_ == nullptr || (turnsToSkip_ > 0 && --turnsToSkip_ > 0)) return;
    const bool wasBrief = chargeForInterpreting() < kTimeBetweenLooks;
    turnsBetweenLooks_ = wasBrief ? std::min(2 * turnsBetweenLooks_, kMostTurnsBetweenLooks) : 1;
    cluster.accelerator = speedup_->acceleratorFor(cluster);
    turnsToSkip_ = cluster.accelerator ? 0 : turnsBetweenLooks_;
    if (!cluster.accelerator) interpretedSince_ = Clock::now();
  }

  Clock::duration chargeForInterpreting() {
    if (!interpretedSince_) return {};
    const Clock::duration time = Clock::now() - *std::exchange(interpretedSince_, std::nullopt);
    speedup_->interpretedFor(time);
    return time;
  }

  // Gives each resident cluster a turn. False if all of them are waiting.
  bool takeTurns() {
    bool progress = false, doubt = false;
    for (std::size_t i = 0; i < resident_;) {
      clusters_[i]->worker = seat_.number();
      if (!clusters_[i]->accelerator) considerCompiling(*clusters_[i]);
      const Cluster::Outcome outcome =
          clusters_[i]->run(resident_ == 1 ? kFirstPatience : kLaterPatience);
      busyTurns_ = outcome == Cluster::Outcome::Busy ? busyTurns_ + 1 : 0;
      doubt = doubt || busyTurns_ >= kBusyTurnsBeforeDoubt;
      const bool waits = outcome == Cluster::Outcome::Waiting || doubt;
      progress = progress || !waits;
      if (outcome == Cluster::Outcome::Finished) {
        std::rotate(&clusters_[i], &clusters_[i] + 1, clusters_.data() + resident_--);
        leaveRoom();
        if (thread_) thread_->moves();
      } else {
        if (thread_) sample(*clusters_[i]);
        ++i;
        if (waits || !job_.launch_.hooks.serial()) seat_.giveWay(waits);
      }
      if (!shared_ && job_.shares_.unclaimed() > 0 && Clock::now() - start_ > kTimeWorthSharing)
        share();
    }
    if (doubt) busyTurns_ = 0;
    return progress && !doubt;
  }

  GridJob& job_;
  executive::WorkerPool::Seat& seat_;
  Clusters& clusters_;  // The first `resident_` are running; the first `bound_` fit this launch.
  std::size_t resident_ = 0, bound_ = 0;
  const unsigned ownShare_ = job_.shares_.join();
  GridShares::Run run_;
  bool shared_ = false;
  std::optional<executive::KernelThread> thread_;  // If synchronisation is watched.
  Clock::time_point start_;
  unsigned fruitlessTurns_ = 0, busyTurns_ = 0;
  std::size_t turnsUnsupervised_ = 0;
  Speedup* const speedup_ = job_.launch_.code.speedup.get();
  std::optional<Clock::time_point> interpretedSince_;
  unsigned turnsToSkip_ = 0, turnsBetweenLooks_ = 1;
};

GridJob::GridJob(LaunchState& launch, executive::WorkerPool& pool)
    : launch_(launch),
      pool_(pool),
      total_(launch.clusterGrid.volume()),
      capacity_(mostResidentClusters(launch)),
      stepped_(SteppedLaunch::isWanted(launch)),
      startsUnnoticed_(!stepped_ && startsUnnoticed(launch)),
      supervision_(launch.info),
      shares_(total_, isWorthSharing(launch) && startsUnnoticed_ ? pool.seats() : 1, pool.seats()) {
  if (launch.watchesSync) waitingForSeat_.emplace(this);
  if (launch.seed == 0) return;
  // Only blocks that a GPU could hold together change places: kernels count on that.
  const std::uint64_t run =
      std::min({total_, capacity_, launch.code.polls ? kLongestPollingShuffle : capacity_});
  order_ = shuffledIndices(run, launch.seed);
  lastOrder_ = shuffledIndices(total_ % run, launch.seed);
}

std::uint64_t GridJob::clusterInTurn(std::uint64_t turn) const {
  if (order_.empty()) return turn;
  const std::uint64_t place = turn % order_.size(), first = turn - place;
  return first + (total_ - first >= order_.size() ? order_ : lastOrder_)[place];
}

void GridJob::reportEnding() {
  if (!launch_.waits) return;
  if (supervision_.mustStop()) return supervision_.endProcess(*launch_.waits);
  const std::uint64_t withoutRoom =
      standsStill_ ? shares_.unclaimed() * launch_.clusterShape.volume() : 0;
  launch_.hooks.emit(Events::SyncFaults, &Generator::deadlock,
                     DeadlockEvent{launch_.info, *launch_.waits, withoutRoom});
  launch_.result.deadlocked = true;
  if (standsStill_) executive::awaitOtherDeadlockedLaunches();
}

void GridJob::work(executive::WorkerPool::Seat& seat) {
  if (stepped_) return runStepped(seat);
  // One cluster's storage stays with the thread, so that the next launch allocates nothing.
  thread_local Clusters spare;
  Clusters clusters = std::move(spare);
  runClusters(seat, clusters);
  if (clusters.size() > 1) clusters.resize(1);
  spare = std::move(clusters);
}

// Each pass has fresh storage, so that it repeats even if the kernel reads what nobody has set.
void GridJob::runStepped(executive::WorkerPool::Seat& seat) {
  Clusters clusters;
  SteppedLaunch stepped(launch_, clusters);
  do {
    shares_.reset();
    resident_ = 0;
    standsStill_ = false;
    runClusters(seat, clusters);
  } while (stepped.beginsAgain());
}

void GridJob::runClusters(executive::WorkerPool::Seat& seat, Clusters& clusters) {
  const KernelFloatMode mode;
  try {
    Worker(*this, seat, clusters).run();
  } catch (const LaunchAborted&) {
    // Whoever aborted it has recorded why.
  } catch (const std::exception& error) {
    launch_.recordFailure(
        executive::LaunchStatus::Failure,
        fmt::format("kernel {} was stopped: {}", demangle(launch_.info.kernel), error.what()));
    launch_.aborted = true;
  }
}

}  // namespace ocelot::emulated
