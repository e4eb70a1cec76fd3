// Replays the order of streams, events and graphs. All work is over by now, so of all that precedes
// a party only one piece matters: that which ended last.
#include "tools/profile/dependencies.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace ocelot::profiler {
namespace {

// A call blocks when the stream's queue is full, and no event says so. It is taken to have done
// that if it was this slow while this much was queued.
constexpr Time kSlowCall = 100'000;
constexpr unsigned kLongQueue = 512;

// Of one id, the first piece of work and the last.
struct Pieces {
  std::uint32_t first = kNone, last = kNone;
};

struct Latest {
  std::uint32_t work = kNone;
};

// What has a meaning within one source.
struct Source {
  std::unordered_map<std::uint64_t, Pieces> pieces;
  std::unordered_map<std::uint64_t, Latest> parties, streams;
};

class Replay {
 public:
  explicit Replay(Recording& recording)
      : threads_(recording.threads), work_(recording.work), lastSubmitted_(threads_.size()) {}

  void run() {
    // The nodes of a graph, and what a kernel starts, take turns even where they need not.
    for (std::uint32_t i = 0; i < work_.size(); ++i) {
      Source& source = sources_[work_[i].source];
      Pieces& pieces = source.pieces[work_[i].record->id];
      pieces = {std::min(pieces.first, i), i};
      Latest& stream = source.streams[work_[i].record->stream];
      block(i, stream.work);
      stream.work = later(i, stream.work);
    }
    std::vector<std::tuple<Time, std::uint32_t, std::uint32_t>> calls;
    for (std::uint32_t thread = 0; thread < threads_.size(); ++thread) {
      for (std::uint32_t i = 0; i < threads_[thread].calls.size(); ++i)
        calls.emplace_back(threads_[thread].calls[i].begin, thread, i);
    }
    std::ranges::sort(calls);
    for (const auto& [begin, thread, call] : calls) replay(thread, call);
    for (DeviceWork& work : work_) {
      const DeviceWork& first = work_[sources_[work.source].pieces[work.record->id].first];
      work.thread = first.thread;
      work.call = first.call;
    }
  }

 private:
  std::uint32_t later(std::uint32_t a, std::uint32_t b) const {
    return b == kNone || (a != kNone && work_[a].end >= work_[b].end) ? a : b;
  }

  void block(std::uint32_t work, std::uint32_t blocker) {
    if (blocker < work && work_[blocker].end <= work_[work].begin)
      work_[work].blocker = later(blocker, work_[work].blocker);
  }

  bool isBehindLongQueue(const HostCall& call, std::uint32_t work) const {
    if (call.duration() < kSlowCall) return false;
    unsigned length = 0;
    for (; work != kNone && work_[work].end > call.begin; work = work_[work].blocker) {
      if (++length == kLongQueue) return true;
    }
    return false;
  }

  void replay(std::uint32_t threadIndex, std::uint32_t callIndex) {
    HostThread& thread = threads_[threadIndex];
    HostCall& call = thread.calls[callIndex];
    Source& source = sources_[call.source];
    const std::size_t end = callIndex + 1 < thread.calls.size()
                                ? thread.calls[callIndex + 1].firstOrder
                                : thread.orders.size();
    std::uint32_t& submitted = lastSubmitted_[threadIndex].work;
    if (isBehindLongQueue(call, submitted)) call.awaited = submitted;
    for (std::size_t i = call.firstOrder; i < end; ++i) {
      const Order& order = *thread.orders[i];
      std::uint32_t& latest = source.parties[order.party].work;
      if (order.action == Order::Action::Await) {
        call.awaited = later(call.awaited, latest);
      } else if (order.action == Order::Action::Follow) {
        latest = later(latest, source.parties[order.other].work);
      } else if (const auto found = source.pieces.find(order.other); found != source.pieces.end()) {
        const auto [first, last] = found->second;
        block(first, latest);
        submitted = latest = later(last, latest);
        work_[first].thread = threadIndex;
        work_[first].call = callIndex;
        // An asynchronous copy of pageable memory waits too, but promises nothing.
        if (work_[last].record->type == Work::Type::Copy && work_[last].end <= call.end)
          call.awaited = later(call.awaited, last);
      }
    }
  }

  std::vector<HostThread>& threads_;
  std::vector<DeviceWork>& work_;
  std::vector<Latest> lastSubmitted_;  // By each thread.
  std::map<std::uint32_t, Source> sources_;
};

}  // namespace

void findDependencies(Recording& recording) {
  Replay(recording).run();
  // A query that finds the work unfinished waits for the same as the one after it.
  for (HostThread& thread : recording.threads) {
    for (std::size_t i = thread.calls.size(); i > 1; --i) {
      HostCall &call = thread.calls[i - 2], &next = thread.calls[i - 1];
      if (call.notReady && call.name == next.name) call.awaited = next.awaited;
    }
  }
}

}  // namespace ocelot::profiler
