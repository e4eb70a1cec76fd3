#include "executive/emulated/instructions/in_flight.h"

#include <cstring>

#include "executive/emulated/instructions/mbarrier_access.h"
#include "executive/emulated/machine/mbarrier.h"

namespace ocelot::emulated {
namespace {

// Far more than a cluster's shared memory can have on its way.
constexpr std::uint64_t kBacklogLimit = 16 << 20;

std::uint64_t weightOf(const Signal& signal) { return signal.bytes + 256; }

template <unsigned Bytes>
void copyPieces(const SmallCopies& copies, LaneMask lanes) {
  for (const unsigned lane : EachLane{lanes}) {
    const unsigned given = copies.sourceBytes[lane];
    if (given == Bytes) {
      std::memcpy(copies.destinations[lane], copies.sources[lane], Bytes);
    } else {
      std::memset(copies.destinations[lane], 0, Bytes);
      if (given != 0) std::memcpy(copies.destinations[lane], copies.sources[lane], given);
    }
  }
}

}  // namespace

void SmallCopies::operator()(LaneMask lanes) const {
  switch (bytes) {
    case 4: return copyPieces<4>(*this, lanes);
    case 8: return copyPieces<8>(*this, lanes);
    default: return copyPieces<16>(*this, lanes);
  }
}

InFlight::WarpQueues& InFlight::ofWarp(const Lanes& lanes) {
  std::vector<WarpQueues>& warps = of(lanes).warps_;
  const std::size_t warpsInBlock = lanes.block().warps.size();
  if (warps.empty()) warps.resize(lanes.cluster().blocks.size() * warpsInBlock);
  return warps[lanes.block().rank * warpsInBlock + lanes.warp().index];
}

void InFlight::signalLater(const Lanes& lanes, std::byte* barrier, Signal signal) {
  if (barrier == nullptr) return signal.work();
  InFlight& state = of(lanes);
  state.cluster_ = &lanes.cluster();
  while (state.backlog_ > kBacklogLimit) deliver(lanes, state.inboxes_.front().barrier);
  auto inbox = std::ranges::find(state.inboxes_, barrier, &Inbox::barrier);
  if (inbox == state.inboxes_.end()) inbox = state.inboxes_.insert(inbox, {barrier, {}});
  state.backlog_ += weightOf(signal);
  inbox->signals.push_back(std::move(signal));
}

void InFlight::deliver(const Lanes& lanes, std::byte* barrier) {
  InFlight& state = of(lanes);
  const auto inbox = std::ranges::find(state.inboxes_, barrier, &Inbox::barrier);
  if (inbox != state.inboxes_.end() && !state.deliver(inbox)) failOnMbarrierOverflow(lanes);
}

bool InFlight::deliver(std::vector<Inbox>::iterator inbox) {
  Mbarrier& barrier = Mbarrier::at(inbox->barrier);
  bool inRange = true;
  for (const Signal& signal : inbox->signals) {
    signal.work();
    const unsigned parity = barrier.parity();
    if (signal.bytes != 0) inRange &= barrier.expectBytes(-std::int64_t{signal.bytes});
    for (unsigned i = 0; i < signal.arrivals; ++i) inRange &= barrier.arrive(1);
    if (barrier.parity() != parity) announcePhase(*cluster_, inbox->barrier);
    backlog_ -= weightOf(signal);
  }
  inboxes_.erase(inbox);
  return inRange;
}

void InFlight::catchUp() {
  for (WarpQueues& queues : warps_) {
    queues.bulk.completeAll();
    queues.copies.completeAll();
  }
  while (!inboxes_.empty()) deliver(inboxes_.begin());
}

}  // namespace ocelot::emulated
