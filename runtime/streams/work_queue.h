#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/streams/operation.h"

namespace ocelot::runtime {

// Runs operations in order, on a thread that it has only while it is busy. A position is a count
// of operations. Thread-safe.
class WorkQueue : public std::enable_shared_from_this<WorkQueue> {
 public:
  explicit WorkQueue(std::shared_ptr<StickyError> error) : error_(std::move(error)) {}

  // Returns the position after the operation. Blocks while the queue is full.
  std::uint64_t push(Operation operation, const WorkTag& tag = {});
  // The same, but if the queue is idle the calling thread does the work, and no other is woken.
  std::uint64_t pushOrRun(Operation operation, const WorkTag& tag = {});

  std::uint64_t end() const { return submitted_; }
  bool reached(std::uint64_t position) const { return completed_ >= position; }
  // Gives up, with false, soon after a fault: what runs here may be waiting for the kernel that
  // died.
  bool wait(std::uint64_t position);

 private:
  static constexpr std::uint64_t kNobody = std::numeric_limits<std::uint64_t>::max();

  struct Entry {
    Operation operation;
    WorkTag tag;
  };

  std::unique_lock<std::mutex> lockQueue();
  void ensureThread();
  void drain();
  bool takeBatch();
  void complete(Operation operation, const WorkTag& tag);

  const std::shared_ptr<StickyError> error_;

  std::mutex mutex_;
  std::condition_variable roomMade_, progressMade_;
  std::vector<Entry> pending_;
  std::uint64_t pendingBytes_ = 0;
  bool hasThread_ = false;
  bool callerRuns_ = false;
  std::atomic<std::uint64_t> submitted_ = 0;

  // The running thread's, on a cache line of their own.
  alignas(64) std::vector<Entry> batch_;
  std::atomic<std::uint64_t> completed_ = 0;
  std::atomic<std::uint64_t> wakeAt_ = kNobody;  // The first position that a sleeper waits for.
};

// A position in some queue. The empty marker is always reached.
struct Marker {
  std::shared_ptr<WorkQueue> queue;
  std::uint64_t position = 0;

  bool reached() const { return !queue || queue->reached(position); }
  bool wait() const { return !queue || queue->wait(position); }
};

}  // namespace ocelot::runtime
