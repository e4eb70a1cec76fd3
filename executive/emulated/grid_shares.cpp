#include "executive/emulated/grid_shares.h"

#include <algorithm>
#include <utility>

namespace ocelot::emulated {
namespace {

constexpr std::uint64_t kLongestRun = 128;
constexpr std::uint64_t kRunsForEachWorker = 4;

}  // namespace

GridShares::GridShares(std::uint64_t clusters, unsigned shares, unsigned workers)
    : several_(shares > 1 ? std::make_unique<Share[]>(shares) : nullptr),
      shares_(shares > 1 ? several_.get() : &only_, shares),
      runsInWhatIsLeft_(kRunsForEachWorker * workers / shares) {
  std::uint64_t end = 0;
  for (Share& share : shares_) share.end = end += (clusters - end) / shares--;
  reset();
}

void GridShares::reset() {
  std::uint64_t begin = 0;
  for (Share& share : shares_)
    share.next.store(std::exchange(begin, share.end), std::memory_order_relaxed);
}

std::uint64_t GridShares::Share::left() const {
  return end - std::min(end, next.load(std::memory_order_relaxed));
}

unsigned GridShares::join() {
  const auto takes = [&](unsigned share) {
    return share < shares_.size() && !shares_[share].joined.exchange(true);
  };
  if (shares_.size() == 1 || takes(0)) return 0;
  thread_local unsigned usual = 0;
  if (takes(usual)) return usual;
  for (unsigned share = 1; share < shares_.size(); ++share) {
    if (takes(share)) return usual = share;
  }
  return 0;
}

GridShares::Run GridShares::claimFrom(Share& share, bool justOne) const {
  const std::uint64_t left = share.left();
  if (left == 0) return {};
  const std::uint64_t count =
      justOne ? 1 : std::clamp<std::uint64_t>(left / runsInWhatIsLeft_, 1, kLongestRun);
  const std::uint64_t next = share.next.fetch_add(count, std::memory_order_relaxed);
  return {std::min(next, share.end), std::min(next + count, share.end)};
}

GridShares::Run GridShares::claim(unsigned own, bool justOne) {
  Run run = claimFrom(shares_[own], justOne);
  for (auto other = shares_.begin(); run.next == run.end && other != shares_.end(); ++other)
    run = claimFrom(*other, justOne);
  return run;
}

std::uint64_t GridShares::unclaimed() const {
  std::uint64_t count = 0;
  for (const Share& share : shares_) count += share.left();
  return count;
}

}  // namespace ocelot::emulated
