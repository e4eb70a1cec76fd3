#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace ocelot::executive {

// Lets a fixed number of threads run kernels at a time. A thread that brings a job works on it
// itself, and the pool's threads join in while seats are free. Seats go round in order of asking.
class WorkerPool {
 public:
  // The right to run, and the worker number that goes with it.
  class Seat {
   public:
    unsigned number() const { return number_; }
    // Lets any thread that waits for a seat have this one first. The number may change.
    void giveWay();

   private:
    friend class WorkerPool;
    Seat(WorkerPool& pool, unsigned number) : pool_(pool), number_(number) {}

    WorkerPool& pool_;
    unsigned number_;
  };

  class Job {
   public:
    virtual ~Job() = default;
    // Returns when there is nothing left to start, and what this thread started has ended.
    virtual void work(Seat& seat) = 0;

   private:
    friend class WorkerPool;
    std::atomic<bool> offered_ = false;
    std::atomic<unsigned> helpers_ = 0;
  };

  // 0 means one seat for each core that the process may use.
  explicit WorkerPool(unsigned seats);
  ~WorkerPool();

  unsigned seats() const { return seats_; }
  // Returns when the job is done.
  void run(Job& job);
  // From within the job's work(): it is worth waking other threads for.
  void offer(Job& job);

 private:
  unsigned takeSeat(std::unique_lock<std::mutex>& lock);
  void leaveSeat(unsigned number);
  void workOn(Job& job, std::unique_lock<std::mutex>& lock);
  bool canHelp() const { return !offers_.empty() && !freeSeats_.empty() && waiting_ == 0; }
  void announceIfWanted();
  void help();

  const unsigned seats_;
  std::mutex mutex_;
  std::condition_variable seatFreed_, workOffered_, helperLeft_;
  std::vector<unsigned> freeSeats_;
  std::uint64_t nextTicket_ = 0, servedTickets_ = 0;
  std::atomic<unsigned> waiting_ = 0;
  std::vector<Job*> offers_;
  std::atomic<std::uint64_t> announcements_ = 0;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace ocelot::executive
