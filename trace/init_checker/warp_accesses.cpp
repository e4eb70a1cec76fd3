// The tracker's loads, stores, atomics and copies.
#include <algorithm>

#include "trace/init_checker/propagation.h"
#include "trace/init_checker/warp_tracker.h"
#include "trace/locations/addresses.h"

namespace ocelot::trace::init {
namespace {

using Kind = Origin::Kind;

void placeInShared(Origin& origin, const LaunchInfo& launch) {
  if (const std::optional<SpaceVariable> variable = sharedVariableAt(launch, origin.offset)) {
    origin.variable = variable->name;
    origin.offset -= variable->offset;
  }
}

unsigned elementBytes(const Step& step) { return std::clamp(step.bits / 8U, 1U, 8U); }

}  // namespace

void WarpTracker::access(const AccessEvent& event, const Program& program, const Target& target) {
  const std::uint32_t index = event.instruction.index();
  const Step& step = program.steps[index];
  follow(event);
  if (cursor_.program == &program && cursor_.next <= index && index < cursor_.end) {
    advanceTo(index);
  } else {
    moveTo(event, program, index);
  }
  cursor_.lanes |= event.lanes;
  if (isLanewise(step.rule)) return fetch(event, target);
  for (const Cell cell : step.addresses) use(cell, event.lanes & ~cursor_.served, Use::Address);
  cursor_.served |= event.lanes;

  switch (step.rule) {
    case Rule::Load: return load(event, target);
    case Rule::Store: return store(event, target);
    case Rule::Atomic: return update(event, target);
    case Rule::Copy: return copy(event, target);
    default: break;
  }
  if (event.kind != AccessKind::Read) target.define(event);
  if (step.rule != Rule::Call) return;
  // A function that the host defines is at work. Its call has been dealt with.
  if (event.kind == AccessKind::Read && step.modeAs<Callee>() == Callee::Printf) {
    forEachLane(event.lanes, [&](unsigned lane) {
      report(read(event, target, lane, 0, std::min(event.bytes, 8U)), Use::Print);
    });
  }
  cursor_.end = index;
}

Taint WarpTracker::read(const AccessEvent& event, const Target& target, unsigned lane,
                        unsigned offset, unsigned bytes) {
  Taint taint{(target.untouched >> lane & 1) != 0 ? lowBits(std::uint64_t{8} * bytes) : 0};
  if (target.bytes != nullptr)
    taint = target.bytes->load(target.placeOf(event, lane) + offset, bytes);
  if (!taint || taint.computed) return taint;

  const unsigned inAccess = offset + std::countr_zero(taint.bits) / 8;
  const std::uint64_t memory =
      target.region != nullptr ? target.region->kinship : static_cast<std::uint64_t>(event.space);
  const OriginKey key = keyOf(Kind::Read, taint.origin, memory * 16 + inAccess % 16);
  taint.origin = origins_.intern(context_.origins, key, [&] {
    Origin origin = describe(event, lane, key.earlier == kNoOrigin ? "read" : "read of its copy");
    origin.space = event.space;
    origin.offset = event.addresses[lane] + inAccess - target.base;
    if (target.region != nullptr) origin.allocation = target.region->allocation;
    if (event.space == MemorySpace::Shared) placeInShared(origin, event.launch);
    return origin;
  });
  return taint;
}

void WarpTracker::put(const AccessEvent& event, const Target& target, unsigned lane,
                      unsigned offset, unsigned bytes, Taint taint) {
  taint.bits &= lowBits(std::uint64_t{8} * bytes);
  if (taint && taint.computed && target.region != nullptr) {
    if (target.region->isHostVisible()) return report(taint, Use::HostVisibleStore);
    taint.origin = origins_.intern(context_.origins, keyOf(Kind::Store, taint.origin, 0),
                                   [&] { return describe(event, lane, "result stored"); });
    target.region->spoil(context_.copiesToHost);
  }
  if (target.bytes != nullptr)
    target.bytes->store(target.placeOf(event, lane) + offset, bytes, taint);
}

void WarpTracker::load(const AccessEvent& event, const Target& target) {
  const Step& step = this->step();
  defineResults(step, event.lanes);
  if (target.isDefined(event)) return;
  const unsigned bytes = elementBytes(step);
  for (unsigned i = 0; i < step.results.size(); ++i) {
    if (step.results[i] == kNoCell) continue;
    forEachLane(event.lanes, [&](unsigned lane) {
      const Taint taint = read(event, target, lane, i * bytes, bytes);
      if (taint) write(cursor_, step.results[i], lane, extended(taint, 8 * bytes, step.isSigned));
    });
  }
}

// A texture's unit converts what it reads, so only a texel that is all undefined is followed.
void WarpTracker::fetch(const AccessEvent& event, const Target& target) {
  if (event.kind != AccessKind::Read) return target.define(event);
  if (target.isDefined(event)) return;
  const unsigned bytes = std::min(event.bytes, 8U);
  forEachLane(event.lanes, [&](unsigned lane) {
    const Taint taint = read(event, target, lane, 0, bytes);
    if (taint.bits != lowBits(std::uint64_t{8} * bytes)) return;
    for (const Cell cell : step().results) write(cursor_, cell, lane, taint.withBits(lowBits(64)));
    cursor_.served |= LaneMask{1} << lane;
  });
}

void WarpTracker::store(const AccessEvent& event, const Target& target) {
  const Step& step = this->step();
  LaneMask undefined = undefinedSources(step) & event.lanes;
  for (const Detour& detour : detours_) undefined |= detour.lanes & event.lanes;
  if (undefined == 0) return target.define(event);
  const unsigned bytes = elementBytes(step);
  forEachLane(event.lanes, [&](unsigned lane) {
    Taint cause;
    for (const Detour& detour : detours_) {
      if ((detour.lanes >> lane & 1) != 0) cause = detour.cause;
    }
    for (unsigned i = 0; i < step.sources.size(); ++i)
      put(event, target, lane, i * bytes, bytes, taintOf(step.sources[i].cell, lane) | cause);
  });
}

void WarpTracker::update(const AccessEvent& event, const Target& target) {
  const Step& step = this->step();
  if (target.isDefined(event) && (undefinedSources(step) & event.lanes) == 0)
    return defineResults(step, event.lanes);
  const unsigned bytes = elementBytes(step), count = event.bytes / bytes;
  forEachLane(event.lanes, [&](unsigned lane) {
    for (unsigned i = 0; i < count; ++i) {
      Taint given;
      for (std::size_t j = i; j < step.sources.size(); j += count)
        given = given | taintOf(step.sources[j].cell, lane);
      Taint old = read(event, target, lane, i * bytes, bytes);
      const auto update = step.modeAs<Update>();
      if (update == Update::CompareAndSwap && old &&
          old.bits != lowBits(std::uint64_t{8} * bytes)) {
        // A loop that updates a byte or a half compares the whole word with its own copy of it.
        if (given) registers_.clearOrigin(given.origin, lane);
        old = given = {};
      }
      // Masks clear some bits of a word that is never written as a whole.
      const bool overwrites = update == Update::Replace || update == Update::Mask;
      put(event, target, lane, i * bytes, bytes, overwrites ? given : (old | given).smeared());
      if (i < step.results.size()) write(cursor_, step.results[i], lane, old);
    }
  });
}

void WarpTracker::copy(const AccessEvent& event, const Target& target) {
  copySources_.resize(kWarpSize);
  if (event.semantics.operation == AtomicOperation::Mbarrier) return;
  if (event.kind == AccessKind::Read) {
    copying_ &= ~event.lanes;
    if (target.bytes == nullptr || target.isDefined(event)) return;
    forEachLane(event.lanes, [&](unsigned lane) {
      CopySource& source =
          copySources_[lane] = {target.bytes, target.placeOf(event, lane), event.bytes};
      for (unsigned offset = 0; offset < event.bytes && source.origin == kNoOrigin; offset += 4) {
        const Taint taint = read(event, target, lane, offset, std::min(4U, event.bytes - offset));
        if (taint && !taint.computed) source.origin = taint.origin;
      }
    });
    copying_ |= event.lanes;
    return;
  }
  target.define(event);
  forEachLane(copying_ & event.lanes, [&](unsigned lane) {
    const CopySource& source = copySources_[lane];
    for (unsigned offset = 0; offset < source.count; offset += 4) {
      const unsigned bytes = std::min(4U, source.count - offset);
      Taint taint = source.bytes->load(source.place + offset, bytes);
      if (!taint.computed) taint.origin = source.origin;
      if (taint) put(event, target, lane, offset, bytes, taint);
    }
  });
}

}  // namespace ocelot::trace::init
