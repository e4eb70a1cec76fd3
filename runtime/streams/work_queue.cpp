#include "runtime/streams/work_queue.h"

#include <algorithm>

#include "executive/standstill.h"
#include "runtime/streams/seeded_order.h"
#include "runtime/streams/thread_pool.h"

namespace ocelot::runtime {
namespace {

// A GPU's queue takes about a thousand launches before the host has to wait.
constexpr std::size_t kMostPending = 2048;
constexpr std::uint64_t kMostPendingBytes = std::uint64_t{8} << 20;

constexpr std::chrono::milliseconds kFaultPatience{500};

std::uint64_t heldBytes(const Operation& operation) {
  if (const auto* kernel = std::get_if<KernelLaunch>(&operation)) {
    return kernel->launch.parameters.size();
  }
  const auto* copy = std::get_if<Copy>(&operation);
  const bool staged = copy != nullptr && copy->source.owner.use_count() == 1;
  return staged ? copy->source.span(copy->extent) : 0;
}

}  // namespace

// The lock is held for nanoseconds, so a few more tries nearly always spare a system call.
std::unique_lock<std::mutex> WorkQueue::lockQueue() {
  constexpr int kTries = 100;
  for (int tries = 0; tries < kTries; ++tries) {
    if (mutex_.try_lock()) return {mutex_, std::adopt_lock};
  }
  return std::unique_lock(mutex_);
}

std::uint64_t WorkQueue::push(Operation operation, const WorkTag& tag) {
  std::unique_lock lock = lockQueue();
  roomMade_.wait(
      lock, [&] { return pending_.size() < kMostPending && pendingBytes_ < kMostPendingBytes; });
  ensureThread();
  seeded_order::submitted(*this);
  pendingBytes_ += heldBytes(operation);
  pending_.push_back({std::move(operation), tag});
  return ++submitted_;
}

std::uint64_t WorkQueue::pushOrRun(Operation operation, const WorkTag& tag) {
  std::unique_lock lock = lockQueue();
  if (callerRuns_ || !reached(submitted_) || seeded_order::enabled()) {
    lock.unlock();
    return push(std::move(operation), tag);
  }
  callerRuns_ = true;
  const std::uint64_t position = ++submitted_;
  lock.unlock();
  complete(std::move(operation), tag);
  lock = lockQueue();
  callerRuns_ = false;
  if (!pending_.empty()) ensureThread();
  return position;
}

bool WorkQueue::wait(std::uint64_t position) {
  const seeded_order::Waiting waiting(*this, position);
  if (spinUntil([&] { return reached(position); })) return true;
  const auto arrived = [&] {
    wakeAt_ = std::min(wakeAt_.load(), position);
    return reached(position);
  };
  const executive::BlockedThread blocked(
      [&] { return !reached(position) && error_->get() == CUDA_SUCCESS; });
  std::unique_lock lock(mutex_);
  for (bool faulted = false; !faulted;) {
    faulted = error_->get() != CUDA_SUCCESS;
    if (progressMade_.wait_for(lock, kFaultPatience, arrived)) return true;
  }
  return false;
}

void WorkQueue::ensureThread() {
  if (hasThread_ || callerRuns_) return;
  runOnThread([self = shared_from_this()] { self->drain(); });
  hasThread_ = true;
}

void WorkQueue::drain() {
  while (takeBatch()) {
    for (auto& [operation, tag] : batch_) {
      const seeded_order::Turn turn(*this);
      complete(std::move(operation), tag);
    }
    batch_.clear();
  }
}

bool WorkQueue::takeBatch() {
  spinUntil([&] { return !reached(submitted_); });
  const std::unique_lock lock = lockQueue();
  hasThread_ = !pending_.empty() && !callerRuns_;
  if (!hasThread_) return false;
  batch_.swap(pending_);
  pendingBytes_ = 0;
  roomMade_.notify_all();
  return true;
}

void WorkQueue::complete(Operation operation, const WorkTag& tag) {
  execute(operation, *error_, tag);
  operation = {};  // What it kept alive goes before anyone hears that it is done.
  if (++completed_ < wakeAt_) return;
  {
    const std::lock_guard lock(mutex_);
    wakeAt_ = kNobody;
  }
  progressMade_.notify_all();
}

}  // namespace ocelot::runtime
