#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "executive/emulated/grid_shares.h"
#include "executive/emulated/machine/block.h"
#include "executive/standstill.h"
#include "executive/supervision.h"
#include "executive/worker_pool.h"

namespace ocelot::emulated {

// Runs a launch's clusters. A worker runs one at a time, unless that one seems to wait for another:
// then it keeps several, as a GPU does, and goes round them.
class GridJob final : public executive::WorkerPool::Job {
 public:
  GridJob(LaunchState& launch, executive::WorkerPool& pool);

  void work(executive::WorkerPool::Seat& seat) override;
  // After the job: tells the generators, if it has ended in a deadlock. If it was stopped, ends
  // the process.
  void reportEnding();

 private:
  class Worker;

  void runClusters(executive::WorkerPool::Seat& seat,
                   std::vector<std::unique_ptr<Cluster>>& clusters);
  void runStepped(executive::WorkerPool::Seat& seat);
  // The index of the cluster that starts in this turn.
  std::uint64_t clusterInTurn(std::uint64_t turn) const;

  LaunchState& launch_;
  executive::WorkerPool& pool_;
  const std::uint64_t total_, capacity_;
  const bool stepped_;
  // Whether nobody waits for, chooses or looks at the moment when a block starts.
  const bool startsUnnoticed_;
  // With a seed: the order within each whole run of neighbouring clusters, and within the rest.
  std::vector<std::uint16_t> order_, lastOrder_;
  std::optional<executive::KernelThread> waitingForSeat_;
  std::atomic<bool> standsStill_ = false;
  executive::Supervision supervision_;
  GridShares shares_;
  std::atomic<std::uint64_t> resident_ = 0;  // Counted only for a kernel that polls.
};

}  // namespace ocelot::emulated
