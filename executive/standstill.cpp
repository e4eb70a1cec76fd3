#include "executive/standstill.h"

#include <dirent.h>
#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ocelot::executive {
namespace {

// The first may have begun before the last change.
constexpr unsigned kLapsForProof = 2;

// For each sleeping thread, its counts of context switches: they tell whether it has run since.
using Sleepers = std::map<int, std::string>;

int thisThread() {
  static thread_local const int id = gettid();
  return id;
}

struct ThreadStatus {
  bool harmless = false;
  std::string switches;
};

ThreadStatus statusOf(int thread) {
  ThreadStatus status;
  std::ifstream file(fmt::format("/proc/self/task/{}/status", thread));
  for (std::string line; std::getline(file, line);) {
    // A pool's thread is a KernelThread whenever it has work.
    if (line == "Name:\tocelot-worker" || line.starts_with("State:\tZ")) status.harmless = true;
    if (line.find("ctxt_switches") != std::string::npos) status.switches += line;
  }
  return status;
}

// As in a join, or at a mutex or a condition variable with no time limit.
bool sleepsUntilWoken(int thread) {
  std::ifstream file(fmt::format("/proc/self/task/{}/syscall", thread));
  long call = 0;
  std::uintptr_t word = 0, operation = 0, value = 0, timeLimit = 0;
  if (!(file >> call >> std::hex >> word >> operation >> value >> timeLimit)) return false;
  const int command = static_cast<int>(operation) & FUTEX_CMD_MASK;
  return call == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
         timeLimit == 0 &&
         ((operation & FUTEX_PRIVATE_FLAG) != 0 ||
          !isSharedWithProcesses(reinterpret_cast<const void*>(word)));
}

// Nothing if some thread other than the known ones may still do something.
std::optional<Sleepers> findSleepers(const std::set<int>& known) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/task"), closedir);
  if (!folder) return std::nullopt;
  Sleepers sleepers;
  while (const dirent* entry = readdir(folder.get())) {
    const int thread = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
    if (thread == 0 || known.contains(thread)) continue;
    const ThreadStatus status = statusOf(thread);
    if (status.harmless) continue;
    if (!sleepsUntilWoken(thread)) return std::nullopt;
    sleepers[thread] = status.switches;
  }
  return sleepers;
}

}  // namespace

class Standstill {
 public:
  static Standstill& get() {
    static Standstill& instance = *new Standstill;
    return instance;
  }

  template <class Change>
  void change(Change apply) {
    const std::lock_guard lock(mutex_);
    apply(*this);
    sleepers_.reset();
  }

  void lapped(KernelThread& worker) {
    const std::lock_guard lock(mutex_);
    worker.circles_ = true;
    ++worker.laps_;
    const auto hasLapsToGo = [](const KernelThread* other) { return other->laps_ < kLapsForProof; };
    if (worker.deadlocked_ || !std::ranges::all_of(workers, &KernelThread::circles_) ||
        (sleepers_ && std::ranges::any_of(workers, hasLapsToGo)))
      return;
    std::optional<Sleepers> now = look();
    if (now && now == sleepers_) return declareDeadlock();
    sleepers_ = std::move(now);
    for (KernelThread* other : workers) other->laps_ = 0;
  }

  void awaitLaunches() {
    std::unique_lock lock(mutex_);
    if (--unreported_ == 0) allReported_.notify_all();
    allReported_.wait(lock, [&] { return unreported_ == 0; });
  }

  std::vector<BlockedThread*> blocked;
  std::vector<KernelThread*> workers;

 private:
  std::optional<Sleepers> look() const {
    std::set<int> known;
    for (const BlockedThread* thread : blocked) {
      if (!thread->waits_()) return std::nullopt;
      known.insert(thread->thread_);
    }
    for (const KernelThread* worker : workers) known.insert(worker->thread_);
    return findSleepers(known);
  }

  void declareDeadlock() {
    std::set<const void*> launches;
    for (const KernelThread* worker : workers) launches.insert(worker->launch_);
    unreported_ = launches.size();
    for (KernelThread* worker : workers) worker->deadlocked_ = true;
  }

  std::mutex mutex_;
  std::optional<Sleepers> sleepers_;  // As they were when all seemed to stand still.
  std::size_t unreported_ = 0;
  std::condition_variable allReported_;
};

BlockedThread::BlockedThread(std::function<bool()> waits)
    : waits_(std::move(waits)), thread_(thisThread()) {
  Standstill::get().change([this](Standstill& all) { all.blocked.push_back(this); });
}

BlockedThread::~BlockedThread() {
  Standstill::get().change([this](Standstill& all) { std::erase(all.blocked, this); });
}

KernelThread::KernelThread(const void* launch) : launch_(launch), thread_(thisThread()) {
  Standstill::get().change([this](Standstill& all) { all.workers.push_back(this); });
}

KernelThread::~KernelThread() {
  Standstill::get().change([this](Standstill& all) { std::erase(all.workers, this); });
}

void KernelThread::moves() {
  if (circles_) Standstill::get().change([this](Standstill&) { circles_ = false; });
}

void KernelThread::lapped() { Standstill::get().lapped(*this); }

void awaitOtherDeadlockedLaunches() { Standstill::get().awaitLaunches(); }

bool isSharedWithProcesses(const void* place) {
  const auto address = reinterpret_cast<std::uintptr_t>(place);
  std::ifstream maps("/proc/self/maps");
  std::uintptr_t begin = 0, end = 0;
  char dash = 0;
  for (std::string rights, rest;
       maps >> std::hex >> begin >> dash >> end >> rights && std::getline(maps, rest);) {
    if (address >= begin && address < end) return rights.ends_with('s');
  }
  return true;
}

}  // namespace ocelot::executive
