#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace ocelot::executive {

// Lets a fixed number of threads run kernels at a time. A thread that brings a job works on it
// itself, and the pool's threads join in while seats are free. Seats go to the most urgent job, and
// round in order of asking.
class WorkerPool {
 public:
  // The right to run, and the worker number that goes with it.
  class Seat {
   public:
    unsigned number() const { return number_; }
    // Lets a thread that waits for a seat have this one first: any thread if the job is stalled,
    // and otherwise one whose job is no less urgent. The number may change.
    void giveWay(bool stalled);
    // Between pieces of a job: lets more urgent jobs go first. This thread may work on them, so the
    // job's work() must be re-entrant. The number may change.
    void serveMoreUrgent() {
      if (pool_.mostUrgent_.load(std::memory_order_relaxed) < priority_) pool_.preempt(*this);
    }

   private:
    friend class WorkerPool;
    Seat(WorkerPool& pool, unsigned number, int priority)
        : pool_(pool), number_(number), priority_(priority) {}

    WorkerPool& pool_;
    unsigned number_;
    int priority_;
  };

  struct Urgency {
    int priority = 0;  // Lower goes first, and 0 is the highest number.
    bool mayWait =
        false;  // The job may wait for a less urgent one, and so borrows no thread of it.
  };

  class Job {
   public:
    virtual ~Job() = default;
    // Returns when there is nothing left to start, and what this thread started has ended.
    virtual void work(Seat& seat) = 0;

   private:
    friend class WorkerPool;
    Urgency urgency_;
    std::atomic<bool> offered_ = false;
    std::atomic<unsigned> helpers_ = 0;
  };

  // 0 means one seat for each core that the process may use.
  explicit WorkerPool(unsigned seats);
  ~WorkerPool();

  unsigned seats() const { return seats_; }
  // Returns when the job is done.
  void run(Job& job, Urgency urgency);
  // From within the job's work(): it is worth waking other threads for.
  void offer(Job& job);

 private:
  struct Waiter {
    int rank;  // Its priority, or 0 if it is stalled.
    int priority;
  };

  unsigned takeSeat(std::unique_lock<std::mutex>& lock, Waiter waiter);
  void changeSeat(Seat& seat, std::unique_lock<std::mutex>& lock, int rank);
  void preempt(Seat& seat);
  void withdraw(Job& job);
  void noteMostUrgent();
  void leaveSeat(unsigned number);
  void workOn(Job& job, std::unique_lock<std::mutex>& lock);
  bool canHelp() const { return !offers_.empty() && !freeSeats_.empty() && waiting_ == 0; }
  void announceIfWanted();
  void help();

  const unsigned seats_;
  std::mutex mutex_;
  std::condition_variable seatFreed_, workOffered_, helperLeft_;
  std::vector<unsigned> freeSeats_;
  std::vector<const Waiter*> line_;  // By rank.
  std::atomic<unsigned> waiting_ = 0;
  std::vector<Job*> offers_;         // By priority.
  std::atomic<int> mostUrgent_ = 0;  // Of the waiters, and of the offers that borrow threads.
  std::atomic<std::uint64_t> announcements_ = 0;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

// For the jobs of all pools, from now on. 0 is taken for 1.
void limitThreadsPerJob(unsigned limit);

}  // namespace ocelot::executive
