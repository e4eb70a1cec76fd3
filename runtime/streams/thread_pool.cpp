#include "runtime/streams/thread_pool.h"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>

#include "executive/standstill.h"
#include "runtime/api.h"

namespace ocelot::runtime {
namespace {

constexpr std::size_t kStackBytes = std::size_t{16} << 20;
constexpr std::chrono::seconds kIdleLife{5};

struct Pool {
  std::mutex mutex;
  std::condition_variable jobAdded, allIdle;
  std::deque<std::function<void()>> jobs;
  std::atomic<bool> hasJobs = false;  // To be read without the lock.
  std::size_t threads = 0;
  std::size_t unfinishedJobs = 0;  // Never more than there are threads.
};

Pool& thePool() {
  static Pool& instance = *new Pool;
  return instance;
}

bool awaitJob(Pool& pool, std::unique_lock<std::mutex>& lock) {
  const executive::BlockedThread blocked([&] { return !pool.hasJobs; });
  return pool.jobAdded.wait_for(lock, kIdleLife, [&] { return !pool.jobs.empty(); });
}

void* serve(void*) {
  Pool& pool = thePool();
  std::unique_lock lock(pool.mutex);
  while (awaitJob(pool, lock)) {
    std::function<void()> job = std::move(pool.jobs.front());
    pool.jobs.pop_front();
    pool.hasJobs = !pool.jobs.empty();
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    if (--pool.unfinishedJobs == 0) pool.allIdle.notify_all();
  }
  --pool.threads;
  return nullptr;
}

// The application's signals must reach the application's threads.
sigset_t asynchronousSignals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT}) {
    sigdelset(&signals, fault);
  }
  return signals;
}

void startThread() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  const sigset_t blocked = asynchronousSignals();
  sigset_t previous;
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, serve, nullptr);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) fail(CUDA_ERROR_OPERATING_SYSTEM, "the system has no thread left for a stream");
  // Here, so that the stream checker never takes it for one of the application's.
  pthread_setname_np(thread, "ocelot-stream");
}

}  // namespace

void runOnThread(std::function<void()> job) {
  Pool& pool = thePool();
  {
    const std::lock_guard lock(pool.mutex);
    if (pool.unfinishedJobs == pool.threads) {
      startThread();
      ++pool.threads;
    }
    pool.jobs.push_back(std::move(job));
    pool.hasJobs = true;
    ++pool.unfinishedJobs;
  }
  pool.jobAdded.notify_one();
}

bool waitForIdleThreads(std::chrono::milliseconds patience) {
  Pool& pool = thePool();
  std::unique_lock lock(pool.mutex);
  return pool.allIdle.wait_for(lock, patience, [&] { return pool.unfinishedJobs == 0; });
}

}  // namespace ocelot::runtime
