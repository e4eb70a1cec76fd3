#include "runtime/graphs/branches.h"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>

#include "runtime/api.h"
#include "runtime/streams/thread_pool.h"

namespace ocelot::runtime {
namespace {

// A thread that comes after the end finds nothing ready, and so touches nothing of the caller's.
class Progress : public std::enable_shared_from_this<Progress> {
 public:
  Progress(const std::vector<BranchStep>& steps, const std::function<void(std::size_t)>& run)
      : steps_(steps), run_(run), dependents_(steps.size()), unfinished_(steps.size()) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      for (const std::size_t before : steps[i].after) dependents_[before].push_back(i);
      obstacles_.push_back(steps[i].after.size());
      if (steps[i].after.empty()) ready_.insert(i);
    }
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (!ready_.empty()) {
      const std::size_t next = ready_.extract(ready_.begin()).value();
      if (steps_[next].mayWait && !ready_.empty()) callForHelp();
      lock.unlock();
      run_(next);
      lock.lock();
      for (const std::size_t dependent : dependents_[next]) {
        if (--obstacles_[dependent] == 0) ready_.insert(dependent);
      }
      if (--unfinished_ == 0) finished_.notify_all();
    }
  }

  void waitForTheEnd() {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return unfinished_ == 0; });
  }

 private:
  void callForHelp() {
    try {
      runOnThread([self = shared_from_this()] { self->work(); });
    } catch (const ApiError&) {
      // The user has been told that there is no thread. The steps take turns on those there are.
    }
  }

  const std::vector<BranchStep>& steps_;
  const std::function<void(std::size_t)>& run_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::vector<std::vector<std::size_t>> dependents_;
  std::vector<std::size_t> obstacles_;
  std::set<std::size_t> ready_;
  std::size_t unfinished_;
};

}  // namespace

void runBranches(const std::vector<BranchStep>& steps,
                 const std::function<void(std::size_t)>& run) {
  const auto progress = std::make_shared<Progress>(steps, run);
  progress->work();
  progress->waitForTheEnd();
}

}  // namespace ocelot::runtime
