#include "trace/race_detector/sites.h"

#include "trace/locations/kernel_frames.h"

namespace ocelot::trace::race {
namespace {

Sort sortOf(const AccessEvent& event) {
  // Before PTX had a memory model, going round the L1 cache was the way to read and write flags.
  const bool strong = event.semantics.order != MemoryOrder::Weak ||
                      (event.semantics.bypassesL1 && event.space == MemorySpace::Global);
  if (event.kind == AccessKind::Read) return strong ? StrongRead : WeakRead;
  return strong ? StrongWrite : WeakWrite;
}

Channel channelOf(const AccessEvent& event) {
  switch (event.semantics.completion) {
    case Completion::Immediate: return Channel::Immediate;
    case Completion::CopyGroup: return Channel::Copies;
    case Completion::BulkGroup:
      return event.kind == AccessKind::Read ? Channel::BulkReads : Channel::BulkWrites;
    case Completion::MatrixGroup: return Channel::Products;
    default: return Channel::Mbarrier;
  }
}

}  // namespace

unsigned SiteTable::search(const AccessEvent& event, std::uint64_t key) {
  std::unique_lock lock(mutex_, std::defer_lock);
  for (unsigned place = key >> (64 - kIndexBits);; place = (place + 1) % index_.size()) {
    if (index_[place] == kNone && !lock) lock.lock();
    const unsigned number = index_[place];
    if (number == kNone) return add(event, key, place);
    if ((*this)[number].key == key) return number;
  }
}

unsigned SiteTable::add(const AccessEvent& event, std::uint64_t key, unsigned place) {
  if (last_ + 1 == 1U << kSiteBits) return kNone;
  auto& row = rows_[++last_ / kRowLength];
  if (!row) row = std::make_unique<std::array<Site, kRowLength>>();
  Site& site = (*row)[last_ % kRowLength];
  site.key = key;
  site.place = place;
  site.stack = callStack(event.instruction, event.caller, kMostCallers);
  site.kind = event.kind;
  site.semantics = event.semantics;
  site.sort = sortOf(event);
  site.channel = channelOf(event);
  site.wasUniform = event.pattern == AccessPattern::Uniform;
  const AccessSemantics& semantics = event.semantics;
  if (isStrong(site.sort) && semantics.operation != AtomicOperation::Mbarrier &&
      (semantics.scope < Scope::Device ||
       (semantics.isVolatile && event.space == MemorySpace::Shared))) {
    doubtful_ = true;
  }
  index_[place] = last_;
  return last_;
}

void SiteTable::clear() {
  for (; last_ != kNone; --last_)
    index_[(*this)[last_].place].store(kNone, std::memory_order_relaxed);
  doubtful_ = false;
}

}  // namespace ocelot::trace::race
