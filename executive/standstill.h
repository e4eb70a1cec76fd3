// Finds out when nothing in the process can move any more: every worker goes round in circles, and
// every other thread sleeps until another wakes it. It compares states, and never looks at a clock.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace ocelot::executive {

// While one exists, its thread does nothing until some other thread makes `waits` false. That is
// called from other threads, and may take no lock.
class BlockedThread {
 public:
  explicit BlockedThread(std::function<bool()> waits);
  BlockedThread(const BlockedThread&) = delete;
  BlockedThread& operator=(const BlockedThread&) = delete;
  ~BlockedThread();

 private:
  friend class Standstill;
  const std::function<bool()> waits_;
  const int thread_;
};

// A thread that works on a launch. It counts as moving until it has reported a lap.
class KernelThread {
 public:
  explicit KernelThread(const void* launch);
  KernelThread(const KernelThread&) = delete;
  KernelThread& operator=(const KernelThread&) = delete;
  ~KernelThread();

  void moves();
  // All its warps have come back to the same state once more, and read nothing new.
  void lapped();
  // Whether the whole process has been found to stand still.
  bool deadlocked() const { return deadlocked_; }

 private:
  friend class Standstill;
  const void* const launch_;
  const int thread_;
  bool circles_ = false;
  unsigned laps_ = 0;  // Since the last change anywhere.
  std::atomic<bool> deadlocked_ = false;
};

// For each launch that has a deadlocked thread: returns once all of them have called it.
void awaitOtherDeadlockedLaunches();

// Whether another process can write these bytes.
bool isSharedWithProcesses(const void* place);

}  // namespace ocelot::executive
