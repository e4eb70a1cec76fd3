#include "executive/emulated/machine/spin_probe.h"

#include <algorithm>
#include <cstring>

#include "executive/emulated/machine/mbarrier.h"
#include "executive/emulated/machine/sync_faults.h"
#include "executive/standstill.h"

namespace ocelot::emulated {
namespace {

constexpr std::size_t kMostPlaces = 1 << 16;
// Stands for the value of a place that is only written.
constexpr std::uint64_t kNeverRead = 0;

class Hash {
 public:
  void add(std::uint64_t word) { value_ = executive::scrambled(value_ + word + 1); }
  void add(const void* pointer) { add(reinterpret_cast<std::uintptr_t>(pointer)); }
  void add(const std::byte* bytes, std::size_t count) {
    for (std::size_t done = 0; done < count; done += sizeof value_) {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes + done, std::min(sizeof word, count - done));
      add(word);
    }
  }
  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

// `saved` has the live scalars, unless they are in the frame's registers.
void addFrame(Hash& hash, const Frame& frame, const Op* pc, LaneMask lanes,
              const std::uint64_t* saved) {
  hash.add(pc);
  const DecodedFunction& function = *frame.function;
  const auto state = function.loopStates.find(static_cast<std::uint32_t>(pc - function.ops.data()));
  if (state == function.loopStates.end()) return;
  const std::span<const Slot> scalars = pc->detail->liveScalars;
  for (const auto [slot, width, varying] : state->second) {
    const std::size_t size = width == Width::Double ? 8 : 4;
    const std::byte* place = frame.registers + slot;
    if (!varying && saved != nullptr) {
      place = reinterpret_cast<const std::byte*>(
          saved + (std::ranges::find(scalars, slot) - scalars.begin()));
    }
    if (width == Width::Predicate) {
      hash.add(*reinterpret_cast<const LaneMask*>(place) & lanes);
    } else {
      for (const unsigned lane : EachLane{varying ? lanes : 1}) hash.add(place + lane * size, size);
    }
  }
}

template <class Visit>
void forEachGroup(const Warp& warp, Visit visit) {
  if (warp.alive == 0) return;
  visit(Group{warp.frame, warp.pc, warp.active}, nullptr);
  for (const std::span<const Group> groups : {std::span(warp.ready.data(), warp.readyCount),
                                              std::span(warp.yielded), std::span(warp.blocked)}) {
    for (const Group& group : groups)
      visit(group,
            warp.savedScalars.data() + std::size_t{firstLane(group.lanes)} * warp.savedStride);
  }
}

// Unoptimised, libcu++ waits in a function that keeps the time in local memory. If its last
// parameter, the limit, is 0, that only decides how long to sleep. Null if the lanes are not there.
const Frame* untimedLibraryWait(Warp& warp, const Frame* frame, LaneMask lanes) {
  for (; frame->caller != nullptr; frame = frame->caller) {
    const DecodedFunction& function = *frame->function;
    if (!function.source || function.local.parameters.size() != 2 ||
        function.source->declaration().name.find("_thread_poll_with_backoffI") == std::string::npos)
      continue;
    const std::uint32_t limit = frame->localBase + function.local.parameters.back().offset;
    std::uint64_t limits = 0;
    for (const unsigned lane : EachLane{lanes})
      limits |= *reinterpret_cast<const std::uint64_t*>(warp.local.at(lane, limit));
    return limits == 0 ? frame : nullptr;
  }
  return nullptr;
}

std::uint64_t hashOfRegisters(Warp& warp) {
  Hash hash;
  // These count the time until other lanes get their turn.
  if (warp.readyCount != 0 || !warp.yielded.empty())
    hash.add(std::uint64_t{warp.polls} << 32 | warp.slices);
  forEachGroup(warp, [&](const Group& group, const std::uint64_t* saved) {
    hash.add(group.lanes);
    const Frame* const wait = untimedLibraryWait(warp, group.frame, group.lanes);
    if (wait == nullptr) addFrame(hash, *group.frame, group.pc, group.lanes, saved);
    for (const Frame* frame = wait != nullptr ? wait : group.frame; frame->caller != nullptr;
         frame = frame->caller)
      addFrame(hash, *frame->caller, frame->callSite + 1, group.lanes, frame->callerScalars.data());
  });
  return hash.value();
}

std::uint64_t hashOfLocalMemory(Warp& warp) {
  Hash hash;
  forEachGroup(warp, [&](const Group& group, const std::uint64_t*) {
    const Frame* const wait = untimedLibraryWait(warp, group.frame, group.lanes);
    const std::uint32_t end = wait != nullptr ? wait->localBase : group.frame->localEnd;
    for (std::uint32_t offset = 0; offset < end; offset += LocalMemory::kPiece) {
      for (const unsigned lane : EachLane{group.lanes})
        hash.add(warp.local.at(lane, offset), LocalMemory::kPiece);
    }
  });
  return hash.value();
}

bool resultIsIgnored(const Lanes& lanes) {
  return lanes.warp().frame->function->ignoredReads.contains(lanes.op().detail->origin);
}

Wait describeRead(const Lanes& lanes, const std::byte* place, std::uint32_t bytes,
                  MemorySpace space, Address address) {
  Wait wait{siteOf(lanes.warp(), *lanes.warp().frame, lanes.op(), lanes.active())};
  wait.kind = Wait::Kind::Memory;
  wait.space = space;
  wait.address = address;
  std::memcpy(&wait.value, place, std::min<std::size_t>(bytes, sizeof wait.value));
  if (lanes.origin().opcode() == "mbarrier") {
    const auto barrier = std::bit_cast<Mbarrier>(wait.value);
    wait.kind = Wait::Kind::Mbarrier;
    wait.expected = barrier.expected();
    wait.arrived = barrier.expected() - std::min(barrier.pending(), barrier.expected());
    wait.bytesAwaited = barrier.bytesAwaited();
  }
  for (const SpaceVariable& variable : lanes.launch().code.sharedVariables) {
    if (space == MemorySpace::Shared && address - variable.offset < variable.size)
      wait.variable = variable.name;
  }
  return wait;
}

}  // namespace

void SpinProbe::noteOutsideInput(const Lanes& lanes) {
  Warp& warp = lanes.warp();
  if (isWatching(warp) && !resultIsIgnored(lanes) &&
      untimedLibraryWait(warp, warp.frame, lanes.active()) == nullptr)
    lanes.cluster().state<SpinProbe>().stopWatching();
}

void SpinProbe::anchor() {
  anchors_.clear();
  for (const Block& block : cluster_->blocks) {
    for (Warp& warp : block.warps)
      anchors_.push_back({hashOfRegisters(warp), hashOfLocalMemory(warp)});
  }
}

bool SpinProbe::allHaveRepeated() {
  auto anchor = anchors_.begin();
  for (const Block& block : cluster_->blocks) {
    for (Warp& warp : block.warps) {
      anchor->repeated = anchor->repeated || (anchor->registers == hashOfRegisters(warp) &&
                                              anchor->localMemory == hashOfLocalMemory(warp));
      ++anchor;
    }
  }
  if (!std::ranges::all_of(anchors_, &Fingerprint::repeated)) return false;
  for (Fingerprint& fingerprint : anchors_) fingerprint.repeated = false;
  return true;
}

// The window doubles, so that it comes to hold a circle of any length.
void SpinProbe::sample(Cluster& cluster) {
  cluster_ = &cluster;
  if (!anchors_.empty() && allHaveRepeated()) {
    turns_ = 0;
    if (!watching_) return startWatching();
    if (++watchedLaps_ == kLearningLaps &&
        std::ranges::any_of(exposed_, executive::isSharedWithProcesses))
      stopWatching();
  } else if (++turns_ >= window_) {
    stopWatching();
    turns_ = 0;
    window_ *= 2;
    anchor();
  }
}

void SpinProbe::startWatching() {
  // Copies in flight would change memory by themselves.
  cluster_->catchUp();
  watching_ = true;
  // With these, every fast path declines.
  noBounds_ = cluster_->launch->bounds;
  for (std::size_t i = 0; i < noBounds_.size(); ++i) {
    if (cluster_->launch->code.objects[i].kind != MemoryObject::Kind::Local) noBounds_[i].size = 0;
  }
  for (const Block& block : cluster_->blocks) {
    for (Warp& warp : block.warps) warp.bounds = noBounds_.data();
  }
}

void SpinProbe::stopWatching() {
  if (!std::exchange(watching_, false)) return;
  for (const Block& block : cluster_->blocks) {
    for (Warp& warp : block.warps) warp.bounds = cluster_->launch->bounds.data();
  }
  usesGlobalMemory_ = false;
  watchedLaps_ = lapBegun_ = 0;
  seen_ = {};
  reads_.clear();
  exposed_.clear();
}

bool SpinProbe::isAsBefore(const std::byte* place, std::uint64_t value) {
  const auto [entry, isNew] = seen_.try_emplace(place, value);
  if (isNew && seen_.size() > kMostPlaces) return false;
  if (!isNew && (value == kNeverRead || value == entry->second)) return true;
  if (!isNew && entry->second != kNeverRead) return false;
  entry->second = value;
  return watchedLaps_ < kLearningLaps;
}

void SpinProbe::note(const Lanes& lanes, const AccessShape& shape, const Located& located,
                     MemorySpace space, Address address) {
  if (space == MemorySpace::Local || space == MemorySpace::Parameter) return;
  const OpDetail& detail = *lanes.op().detail;
  const bool reads = shape.kind != AccessKind::Write && !resultIsIgnored(lanes) &&
                     (detail.memory.transfer == nullptr || detail.resultCount != 0);
  for (const unsigned lane : lanes.each()) {
    const std::byte* const place = located.pointers[lane];
    if (place == nullptr) continue;
    Hash hash;
    if (reads) hash.add(place, shape.bytes);
    if (!isAsBefore(place, hash.value())) return stopWatching();
  }
  usesGlobalMemory_ = usesGlobalMemory_ || located.shared != lanes.active();

  const std::byte* const first = located.pointers[lanes.first()];
  if (!reads || first == nullptr || watchedLaps_ >= kLearningLaps) return;
  // All but pinned and managed memory may have a second life in another process.
  if (space == MemorySpace::Global &&
      (address < executive::kHostVisibleZone || address >= executive::kArenaEnd))
    exposed_.insert(first);
  const Wait wait = describeRead(lanes, first, shape.bytes, space, address);
  const auto known = std::ranges::find_if(reads_, [&](const auto& read) {
    return read.first == &lanes.warp() && read.second.stack == wait.stack;
  });
  if (known != reads_.end()) {
    known->second.lanes |= wait.lanes;
  } else {
    reads_.emplace_back(&lanes.warp(), wait);
  }
}

std::vector<Wait> SpinProbe::readsOf(const Warp& warp) const {
  std::vector<Wait> waits;
  for (const auto& [reader, wait] : reads_) {
    if (reader == &warp) waits.push_back(wait);
  }
  return waits;
}

}  // namespace ocelot::emulated
