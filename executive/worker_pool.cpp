#include "executive/worker_pool.h"

#include <immintrin.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <system_error>

namespace ocelot::executive {
namespace {

// Launches tend to come in bursts, and waking a thread takes about this long.
constexpr std::chrono::microseconds kSpinTime{50};

std::atomic<unsigned> mostHelpers = ~0U;

unsigned availableCores() {
  cpu_set_t allowed;
  unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : std::thread::hardware_concurrency();
  if (std::uint64_t quota = 0, period = 0;
      std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period != 0) {
    cores = static_cast<unsigned>(std::min<std::uint64_t>(cores, (quota + period - 1) / period));
  }
  return std::max(cores, 1U);
}

template <class Condition>
void spinBriefly(Condition done) {
  const auto end = std::chrono::steady_clock::now() + kSpinTime;
  while (!done() && std::chrono::steady_clock::now() < end) _mm_pause();
}

// Threads that start meanwhile leave the application's signals to the application's threads.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_;
};

}  // namespace

void limitThreadsPerJob(unsigned limit) { mostHelpers = std::max(limit, 1U) - 1; }

WorkerPool::WorkerPool(unsigned seats) : seats_(seats != 0 ? seats : availableCores()) {
  for (unsigned number = seats_; number-- > 0;) freeSeats_.push_back(number);
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  workOffered_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

unsigned WorkerPool::takeSeat(std::unique_lock<std::mutex>& lock, Waiter waiter) {
  line_.insert(std::ranges::upper_bound(line_, waiter.rank, {}, &Waiter::rank), &waiter);
  ++waiting_;
  noteMostUrgent();
  seatFreed_.wait(lock, [&] { return line_.front() == &waiter && !freeSeats_.empty(); });
  line_.erase(line_.begin());
  noteMostUrgent();
  const unsigned number = freeSeats_.back();
  freeSeats_.pop_back();
  --waiting_;
  announceIfWanted();
  return number;
}

void WorkerPool::leaveSeat(unsigned number) {
  freeSeats_.push_back(number);
  announceIfWanted();
}

void WorkerPool::announceIfWanted() {
  if (waiting_ != 0) seatFreed_.notify_all();
  if (!canHelp()) return;
  ++announcements_;
  workOffered_.notify_all();
}

void WorkerPool::noteMostUrgent() {
  int most = 0;
  for (const Waiter* waiter : line_) most = std::min(most, waiter->priority);
  for (const Job* job : offers_) {
    if (!job->urgency_.mayWait) most = std::min(most, job->urgency_.priority);
  }
  if (mostUrgent_ != most) mostUrgent_ = most;
}

void WorkerPool::changeSeat(Seat& seat, std::unique_lock<std::mutex>& lock, int rank) {
  leaveSeat(seat.number_);
  seat.number_ = takeSeat(lock, {rank, seat.priority_});
}

void WorkerPool::Seat::giveWay(bool stalled) {
  if (pool_.waiting_ == 0) return;
  std::unique_lock lock(pool_.mutex_);
  pool_.changeSeat(*this, lock, stalled ? 0 : priority_);
}

void WorkerPool::preempt(Seat& seat) {
  std::unique_lock lock(mutex_);
  const int own = seat.priority_;
  if (std::ranges::any_of(line_, [&](const Waiter* waiter) { return waiter->priority < own; })) {
    return changeSeat(seat, lock, own);
  }
  const auto found =
      std::ranges::find(offers_, false, [](Job* job) { return job->urgency_.mayWait; });
  if (found == offers_.end() || (*found)->urgency_.priority >= own) return;
  Job& job = **found;
  if (++job.helpers_ >= mostHelpers) withdraw(job);
  seat.priority_ = job.urgency_.priority;
  lock.unlock();
  job.work(seat);
  lock.lock();
  seat.priority_ = own;
  withdraw(job);
  if (--job.helpers_ == 0) helperLeft_.notify_all();
}

void WorkerPool::withdraw(Job& job) {
  if (std::erase(offers_, &job) != 0) noteMostUrgent();
}

void WorkerPool::offer(Job& job) {
  if (seats_ == 1 || mostHelpers == 0 || job.offered_.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(mutex_);
  job.offered_ = true;
  const auto priorityOf = [](const Job* other) { return other->urgency_.priority; };
  offers_.insert(std::ranges::upper_bound(offers_, priorityOf(&job), {}, priorityOf), &job);
  noteMostUrgent();
  if (threads_.empty()) {
    const SignalsBlocked blocked;
    try {
      while (threads_.size() + 1 < seats_) threads_.emplace_back(&WorkerPool::help, this);
    } catch (const std::system_error&) {
      // The job gets done with however many there are.
    }
  }
  announceIfWanted();
}

void WorkerPool::workOn(Job& job, std::unique_lock<std::mutex>& lock) {
  const int priority = job.urgency_.priority;
  Seat seat(*this, takeSeat(lock, {priority, priority}), priority);
  lock.unlock();
  job.work(seat);
  lock.lock();
  withdraw(job);
  leaveSeat(seat.number());
}

void WorkerPool::run(Job& job, Urgency urgency) {
  job.urgency_ = urgency;
  std::unique_lock lock(mutex_);
  workOn(job, lock);
  if (job.helpers_ == 0) return;
  lock.unlock();
  spinBriefly([&] { return job.helpers_ == 0; });
  if (job.helpers_ == 0) return;
  lock.lock();
  helperLeft_.wait(lock, [&] { return job.helpers_ == 0; });
}

void WorkerPool::help() {
  pthread_setname_np(pthread_self(), "ocelot-worker");
  std::unique_lock lock(mutex_);
  while (true) {
    if (!canHelp()) {
      const std::uint64_t seen = announcements_;
      lock.unlock();
      spinBriefly([&] { return announcements_ != seen; });
      // Sleeping on the lock that the announcer still holds would undo the spinning.
      spinBriefly([&] { return lock.try_lock(); });
      if (!lock.owns_lock()) lock.lock();
    }
    workOffered_.wait(lock, [&] { return closing_ || canHelp(); });
    if (closing_) return;
    Job& job = *offers_.front();
    if (++job.helpers_ >= mostHelpers) withdraw(job);
    workOn(job, lock);
    if (--job.helpers_ == 0) helperLeft_.notify_all();
  }
}

}  // namespace ocelot::executive
