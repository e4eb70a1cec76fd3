#include "runtime/streams/seeded_order.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "executive/random.h"
#include "runtime/streams/work_queue.h"
#include "support/configuration.h"

namespace ocelot::runtime::seeded_order {
namespace {

using Clock = std::chrono::steady_clock;

// The host may be polling, and an operation may be waiting for another stream through memory. After
// so long with no change, all streams run freely until they have nothing left to do.
// Each time that happens, the patience halves.
constexpr std::chrono::microseconds kFirstPatience{500'000}, kLeastPatience{500};
constexpr int kLongerForOperation = 4;

thread_local const WorkQueue* queueInTurn = nullptr;

class Order {
 public:
  static Order& get() {
    static Order& instance = *new Order;
    return instance;
  }

  void add(const WorkQueue& queue) {
    const std::lock_guard lock(mutex_);
    if (find(queue) == busy_.end()) busy_.push_back({&queue});
    find(queue)->operations.push_back(submitted_++);
    lastChange_ = Clock::now();
  }

  void await(const WorkQueue& queue) {
    std::unique_lock lock(mutex_);
    find(queue)->atGate = true;
    choose();
    while (find(queue)->atGate && !open_) {
      changed_.wait_for(lock, patience_);
      if (open_ || Clock::now() - lastChange_ < patience_ * (hostWaits() ? kLongerForOperation : 1))
        continue;
      patience_ = std::max(patience_ / 2, kLeastPatience);
      open_ = true;
      changed_.notify_all();
    }
    find(queue)->atGate = false;
  }

  void finish(const WorkQueue& queue) {
    const std::lock_guard lock(mutex_);
    const auto entry = find(queue);
    entry->operations.pop_front();
    if (entry->operations.empty()) busy_.erase(entry);
    if (busy_.empty()) open_ = false;
    choose();
  }

  void setWaiting(const Waiting& waiting, bool waits) {
    const std::lock_guard lock(mutex_);
    if (waits) {
      waitings_.push_back(&waiting);
    } else {
      std::erase(waitings_, &waiting);
    }
    choose();
  }

 private:
  struct Busy {
    const WorkQueue* queue;
    std::deque<std::uint64_t> operations{};  // Numbered as they were submitted.
    bool atGate = false;
  };

  std::vector<Busy>::iterator find(const WorkQueue& queue) {
    return std::ranges::find(busy_, &queue, &Busy::queue);
  }

  bool waits(const WorkQueue* waiter) const {
    return std::ranges::any_of(waitings_, [&](const Waiting* waiting) {
      return waiting->waiter() == waiter && !waiting->isOver();
    });
  }
  bool hostWaits() const { return waits(nullptr); }

  // Only when no thread is on its way anywhere, so that their speeds make no difference.
  void choose() {
    lastChange_ = Clock::now();
    if (open_ || !hostWaits()) return;
    std::vector<Busy*> candidates;
    for (Busy& entry : busy_) {
      if (!entry.atGate && !waits(entry.queue)) return;
      if (entry.atGate) candidates.push_back(&entry);
    }
    if (candidates.empty()) return;
    std::ranges::sort(candidates, {}, [](const Busy* entry) { return entry->operations.front(); });
    candidates[random_.below(candidates.size())]->atGate = false;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Busy> busy_;
  std::uint64_t submitted_ = 0;
  std::chrono::microseconds patience_ = kFirstPatience;
  std::vector<const Waiting*> waitings_;
  executive::Random random_{configuration().seed, 0};
  Clock::time_point lastChange_;
  bool open_ = false;
};

}  // namespace

bool enabled() {
  static const bool seeded = configuration().seed != 0;
  return seeded;
}

void submitted(const WorkQueue& queue) {
  if (enabled()) Order::get().add(queue);
}

Turn::Turn(const WorkQueue& queue) : queue_(queue) {
  if (!enabled()) return;
  Order::get().await(queue);
  queueInTurn = &queue;
}

Turn::~Turn() {
  if (!enabled()) return;
  queueInTurn = nullptr;
  Order::get().finish(queue_);
}

Waiting::Waiting(const WorkQueue& queue, std::uint64_t position)
    : queue_(queue), position_(position), waiter_(queueInTurn) {
  if (enabled()) Order::get().setWaiting(*this, true);
}

Waiting::~Waiting() {
  if (enabled()) Order::get().setWaiting(*this, false);
}

bool Waiting::isOver() const { return queue_.reached(position_); }

}  // namespace ocelot::runtime::seeded_order
