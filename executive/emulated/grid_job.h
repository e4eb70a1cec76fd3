#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "executive/emulated/machine/block.h"
#include "executive/worker_pool.h"

namespace ocelot::emulated {

// Hands out a launch's clusters in order. A worker runs one at a time, unless that one seems to
// wait for another: then it keeps several, as a GPU does, and goes round them.
class GridJob final : public executive::WorkerPool::Job {
 public:
  GridJob(LaunchState& launch, executive::WorkerPool& pool);

  void work(executive::WorkerPool::Seat& seat) override;

 private:
  class Worker;

  LaunchState& launch_;
  executive::WorkerPool& pool_;
  const std::uint64_t total_;
  alignas(64) std::atomic<std::uint64_t> next_ = 0;
};

}  // namespace ocelot::emulated
