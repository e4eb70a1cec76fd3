#include "trace/stream_checker/recording.h"

#include <bit>

#include "trace/stream_checker/sites.h"

namespace ocelot::trace {
namespace {

void set(std::atomic<bool>& flag) {
  if (!flag.load(std::memory_order_relaxed)) flag = true;
}

// An atomic that takes a lock, waits for a flag or sets one; others only add to a result.
bool isForTalking(const AccessSemantics& semantics) {
  return semantics.polls || semantics.operation == AtomicOperation::Exchange;
}

}  // namespace

void Recording::start(std::shared_ptr<Work> work) {
  work_ = std::move(work);
  wanted_ = true;
  signalled_ = fencedForHost_ = wroteHostMemory_ = false;
}

Touches Recording::finish() {
  work_.reset();
  if (wanted_) return footprint_.take();
  footprint_.clear();
  return {};
}

void Recording::addWanted(const AccessEvent& event) {
  const AccessSemantics& semantics = event.semantics;
  if (event.kind != AccessKind::Atomic) {
    const bool reads = event.kind == AccessKind::Read;
    const bool isPlain =
        semantics.order == MemoryOrder::Weak && !(semantics.bypassesL1 && semantics.polls);
    if (isPlain) return add(event, reads ? Use::Read : Use::Write);
    return add(event, reads ? Use::Poll : Use::Signal);
  }
  if (semantics.order > MemoryOrder::Relaxed) set(work_->fenced);
  const bool isForHost = semantics.scope == Scope::System && hostMemory_.isVisible(event.begin);
  if (!isForHost && !isForTalking(semantics)) return add(event, Use::Atomic);
  add(event, Use::Poll);
  add(event, Use::Signal);
}

void Recording::add(const AccessEvent& event, Use use) {
  const Site* site = nullptr;
  const auto mark = [&](Address page, unsigned begin, unsigned end) {
    Footprint::Marks& marks = marksOf(page, use);
    if (!marks.add(begin, end)) return;
    if (site == nullptr) site = &siteOf(event);
    marks.attribute(begin, end, site);
  };
  if (event.pattern != AccessPattern::Scattered) return forEachPage(event.begin, event.end, mark);
  // Lanes are often neighbours in groups, as the rows of a block are. Others miss the cache, and
  // should do so all at once.
  std::array<Range, kWarpSize> runs;
  unsigned count = 0;
  for (LaneMask lanes = event.lanes; lanes != 0; lanes &= lanes - 1) {
    const Address address = event.addresses[std::countr_zero(lanes)];
    if (count != 0 && address >= runs[count - 1].begin && address <= runs[count - 1].end) {
      runs[count - 1].end = std::max(runs[count - 1].end, address + event.bytes);
      continue;
    }
    runs[count++] = {address, address + event.bytes};
    if (const Footprint::Marks* const marks = footprint_.find(address, use)) {
      __builtin_prefetch(&marks->bytes[address % kPageBytes / kWordBits]);
      __builtin_prefetch(&marks->firstSite);
    }
  }
  for (const auto& [begin, end] : std::span(runs.data(), count)) forEachPage(begin, end, mark);
}

void Recording::add(const Box& box, Use use) {
  if (!wanted_) return;
  forEachRow(box, [&](Address rowBegin, Address rowEnd) {
    forEachPage(rowBegin, rowEnd, [&](Address page, unsigned begin, unsigned end) {
      marksOf(page, use).add(begin, end);
    });
  });
}

void Recording::add(const FenceEvent& event) {
  if (event.scope >= Scope::Device) set(work_->fenced);
  if (event.scope != Scope::System) return;
  set(fencedForHost_);
  if (wroteHostMemory_) talkToHost();
}

Footprint::Marks& Recording::marksOf(Address page, Use use) {
  if (Footprint::Marks* const marks = footprint_.find(page, use)) return *marks;
  noteFirstUse(page, use);
  return footprint_.create(page, use);
}

void Recording::noteFirstUse(Address page, Use use) {
  if (use == Use::Signal) set(signalled_);
  if (use == Use::Read || !hostMemory_.isVisible(page)) return;
  set(wroteHostMemory_);
  // Managed memory holds ordinary results. An atomic goes all the way to pinned memory to be seen.
  const auto isPinned = [&] {
    const std::optional<Allocation> allocation = memory_.atOrBefore(page);
    return !allocation || allocation->kind != AllocationKind::Managed;
  };
  if (use >= Use::Poll || fencedForHost_ || (use == Use::Atomic && isPinned())) talkToHost();
}

void Recording::talkToHost() {
  if (work_->talksToHost) return;
  signalsHost_(*work_);
  work_->talksToHost = true;
}

}  // namespace ocelot::trace
