#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "trace/stream_checker/work.h"

namespace ocelot::trace {

// Works out what precedes what, from the edges that the runtime announces and from the links that
// show only as work runs: signals through memory, and whatever a host function may wait for.
//
// All host threads count as one. What orders them is invisible, so whatever one has waited for,
// the others are taken to know.
class WorkOrder {
 public:
  void order(const OrderingEvent& edge);
  void forget(const Party& party);

  std::shared_ptr<Work> submit(const WorkEvent& event);
  // Null if it was never submitted here, or has ended.
  std::shared_ptr<Work> find(std::uint64_t id) const;
  // Adds to its past what the links so far add.
  void begin(Work& work) const;
  void end(const Work& work);

  // The past precedes this work, and all that follows it.
  void link(const Clock& past, Work& work);
  // The host may know of this work and its past, though it has not waited.
  void tellHost(const Work& work) { host_.join(work.clock); }
  void tellHostEverything();
  const Clock& host() const { return host_; }

  // Host accesses from now on follow the work that the host knows of, and precede later work.
  void beginHostAccesses();
  std::shared_ptr<Work> makeHostAccess();

  void hostWaitsFor(const Party& party);
  // Whether nothing can conflict with the work: all else is ordered with it, and the host, which
  // has one thread, does nothing more until it is over.
  bool isAlone(const Work& work) const;
  // Whether the host knows that all work is over.
  bool isSettled() const;

 private:
  struct Link {
    std::uint64_t tick;
    Clock past;  // Includes that of the links before it.
  };
  struct Chain {
    std::uint64_t last = 0, rivalledUpTo = 0;
    std::deque<Link> links;
  };
  struct Timeline {
    Clock clock;
    std::uint32_t chain = kHostChain;  // That of its last work, if any.
  };
  struct PartyHash {
    std::size_t operator()(const Party& party) const { return party.id; }
  };

  Clock& clockOf(const Party& party);
  std::uint32_t chooseChain(const Timeline& timeline);
  void markRivals(Work& work);

  std::vector<Chain> chains_ = std::vector<Chain>(1);
  std::unordered_map<Party, Timeline, PartyHash> timelines_;
  std::unordered_map<std::uint64_t, std::shared_ptr<Work>> unfinished_;
  Clock host_, awaited_;
  std::uint64_t hostThread_ = 0;
  bool manyHostThreads_ = false;
};

}  // namespace ocelot::trace
