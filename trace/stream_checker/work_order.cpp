#include "trace/stream_checker/work_order.h"

namespace ocelot::trace {
namespace {

// Beyond either limit, some work is taken to be ordered though it is not.
constexpr std::uint32_t kMostChains = 256;
constexpr std::size_t kMostLinks = 64;

}  // namespace

Clock& WorkOrder::clockOf(const Party& party) {
  if (party.kind != Party::Kind::HostThread) return timelines_[party].clock;
  manyHostThreads_ = manyHostThreads_ || (hostThread_ != 0 && hostThread_ != party.id);
  hostThread_ = party.id;
  return host_;
}

void WorkOrder::order(const OrderingEvent& edge) {
  if (edge.before.kind != Party::Kind::HostThread && !timelines_.contains(edge.before)) return;
  clockOf(edge.after).join(clockOf(edge.before));
}

void WorkOrder::forget(const Party& party) { timelines_.erase(party); }

std::uint32_t WorkOrder::chooseChain(const Timeline& timeline) {
  const auto isFree = [&](std::uint32_t chain) {
    return chain != kHostChain && timeline.clock.covers({chain, chains_[chain].last});
  };
  if (isFree(timeline.chain)) return timeline.chain;
  const auto count = static_cast<std::uint32_t>(chains_.size());
  for (std::uint32_t chain = 0; chain < count; ++chain) {
    if (isFree(chain)) return chain;
  }
  if (count == kMostChains) return count - 1;
  chains_.emplace_back();
  return count;
}

void WorkOrder::markRivals(Work& work) {
  for (std::uint32_t chain = 0; chain < chains_.size(); ++chain) {
    if (work.clock.covers({chain, chains_[chain].last})) continue;
    chains_[chain].rivalledUpTo = chains_[chain].last;
    work.hasRival = true;
  }
}

std::shared_ptr<Work> WorkOrder::submit(const WorkEvent& event) {
  const bool byHost = event.party.kind == Party::Kind::HostThread;
  Timeline ofHost{byHost ? host_ : Clock{}};
  Timeline& timeline = byHost ? ofHost : timelines_[event.party];
  timeline.chain = chooseChain(timeline);

  auto work = std::make_shared<Work>();
  work->id = event.id;
  work->kind = event.kind;
  work->stamp = {timeline.chain, ++chains_[timeline.chain].last};
  timeline.clock.add(work->stamp);
  work->clock = timeline.clock;
  work->call = event.call;
  work->kernel = event.kernel;
  work->inGraph = event.party.kind == Party::Kind::Point;
  work->stream = event.stream;
  markRivals(*work);
  if (byHost) tellHost(*work);
  return unfinished_[event.id] = work;
}

std::shared_ptr<Work> WorkOrder::find(std::uint64_t id) const {
  const auto found = unfinished_.find(id);
  return found != unfinished_.end() ? found->second : nullptr;
}

void WorkOrder::begin(Work& work) const {
  for (std::uint32_t chain = 0; chain < chains_.size(); ++chain) {
    const std::deque<Link>& links = chains_[chain].links;
    const auto later = std::ranges::upper_bound(links, work.clock.at(chain), {}, &Link::tick);
    if (later != links.begin()) work.clock.join(std::prev(later)->past);
  }
}

void WorkOrder::end(const Work& work) { unfinished_.erase(work.id); }

void WorkOrder::link(const Clock& past, Work& work) {
  work.clock.join(past);
  std::deque<Link>& links = chains_[work.stamp.chain].links;
  if (links.empty()) {
    links.push_back({work.stamp.tick, {}});
  } else if (links.back().tick < work.stamp.tick) {
    links.push_back({work.stamp.tick, links.back().past});
  }
  links.back().tick = std::min(links.back().tick, work.stamp.tick);
  links.back().past.join(past);
  if (links.size() > kMostLinks) {
    links[1].tick = links[0].tick;
    links.pop_front();
  }
}

void WorkOrder::tellHostEverything() {
  for (std::uint32_t chain = 0; chain < chains_.size(); ++chain) {
    host_.add({chain, chains_[chain].last});
  }
}

void WorkOrder::beginHostAccesses() { host_.add({kHostChain, ++chains_[kHostChain].last}); }

std::shared_ptr<Work> WorkOrder::makeHostAccess() {
  auto work = std::make_shared<Work>();
  work->stamp = {kHostChain, chains_[kHostChain].last};
  work->clock = host_;
  begin(*work);
  markRivals(*work);
  return work;
}

void WorkOrder::hostWaitsFor(const Party& party) {
  if (timelines_.contains(party)) awaited_.join(clockOf(party));
}

bool WorkOrder::isAlone(const Work& work) const {
  return !manyHostThreads_ && awaited_.covers(work.stamp) && !work.hasRival &&
         work.stamp.tick > chains_[work.stamp.chain].rivalledUpTo;
}

bool WorkOrder::isSettled() const {
  for (std::uint32_t chain = 0; chain < chains_.size(); ++chain) {
    if (!host_.covers({chain, chains_[chain].last})) return false;
  }
  return unfinished_.empty();
}

}  // namespace ocelot::trace
