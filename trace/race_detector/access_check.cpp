// The common answer, no race, for four words at a time. The rest is the Judge's.
#include "trace/race_detector/access_check.h"

#include <utility>

#include "trace/race_detector/conflicts.h"
#include "trace/race_detector/report.h"

namespace ocelot::trace::race {
namespace {

using Cells [[gnu::vector_size(32), gnu::aligned(8)]] = Cell;
constexpr unsigned kCellsAtOnce = 4;
constexpr unsigned kOneLaneForAll = 40;  // As Run::shift.
constexpr std::size_t kMostDeferred = 4096;

// Whole words of one page, accessed by lanes in their order.
struct Run {
  Page& page;
  Address address;
  unsigned count;
  // Word i is of the lane (start + 4 i) >> shift; or of several, if each has less than a word.
  std::uint64_t start;
  unsigned shift;

  unsigned index() const { return address / kWordBytes % kPageWords; }
  Cell sharing() const { return shift < 2 ? Cell{shift + 1} << kSharingShift : 0; }
  template <class Index>
  [[gnu::always_inline]] Index lane(Index word) const {
    return (word * kWordBytes + start) >> shift;
  }
};

// Calls `visit(the first word's number, all the words' numbers)` with vectors, then with single
// cells. Gives the bitwise or of what it returns.
template <class Visit>
[[gnu::always_inline]] inline Cell overWords(unsigned count, Visit visit) {
  Cell all = 0;
  unsigned word = 0;
  if (count >= kCellsAtOnce) {
    Cells some{}, numbers{0, 1, 2, 3};
    for (; word + kCellsAtOnce <= count; word += kCellsAtOnce, numbers += kCellsAtOnce)
      some |= visit(word, numbers);
    all = some[0] | some[1] | some[2] | some[3];
  }
  for (; word < count; ++word) all |= visit(word, Cell{word});
  return all;
}

[[gnu::always_inline]] inline Cell load(const Cell* cells, Cell) {
  return __atomic_load_n(cells, __ATOMIC_RELAXED);
}
[[gnu::always_inline]] inline Cells load(const Cell* cells, Cells) {
  return *reinterpret_cast<const volatile Cells*>(cells);
}
[[gnu::always_inline]] inline void store(Cell* cells, Cell value) {
  __atomic_store_n(cells, value, __ATOMIC_RELAXED);
}
[[gnu::always_inline]] inline void store(Cell* cells, Cells value) {
  *reinterpret_cast<Cells*>(cells) = value;
}
// All ones where the comparison holds.
[[gnu::always_inline]] inline Cell where(bool holds) { return -Cell{holds}; }
[[gnu::always_inline]] inline Cells where(decltype(Cells{} == 0) holds) {
  return reinterpret_cast<Cells>(holds);
}

// The lanes whose element follows that of the lane before, and those whose element is the same.
[[gnu::always_inline]] inline std::pair<LaneMask, LaneMask> neighboursOf(
    const Footprint& footprint) {
  Cells found{};
  for (unsigned next = 1; next < kWarpSize; next += kCellsAtOnce) {
    const unsigned lane = std::min(next, kWarpSize - kCellsAtOnce);
    const Cells step =
        load(footprint.addresses + lane, Cells{}) - load(footprint.addresses + lane - 1, Cells{});
    const Cells bits = Cells{1, 2, 4, 8} << lane;
    found |= (where(step == footprint.bytes) & bits) | (where(step == 0) & bits << kWarpSize);
  }
  const Cell both = found[0] | found[1] | found[2] | found[3];
  const LaneMask pairs = footprint.lanes & footprint.lanes << 1;
  return {both & pairs, both >> kWarpSize & pairs};
}

bool isCrowded(const Page& page, unsigned index, unsigned count) {
  if (index % 64 + count > 64)
    return isCrowded(page, index, 64 - index % 64) &&
           isCrowded(page, index + 64 - index % 64, index % 64 + count - 64);
  const std::uint64_t clear = ~page.crowded[index / 64].load(std::memory_order_relaxed);
  return clear >> index % 64 << (64 - count) == 0;
}

void setCrowded(Page& page, unsigned index, unsigned count) {
  while (count != 0) {
    const unsigned here = std::min(count, 64 - index % 64);
    std::atomic<std::uint64_t>& bits = page.crowded[index / 64];
    bits.store(bits.load(std::memory_order_relaxed) | ~std::uint64_t{0} >> (64 - here)
                                                                               << index % 64,
               std::memory_order_relaxed);
    index += here;
    count -= here;
  }
}

// One access by a warp. Without an event it is only remembered.
class Probe {
 public:
  Probe(ClusterState& cluster, Cell stamp, const AccessEvent* event)
      : cluster_(cluster),
        launch_(*cluster.launch),
        layout_(launch_.layout),
        event_(event),
        judge_(cluster, stamp),
        self_(stamp),
        stamp_(stamp),
        blockStart_(stamp & layout_.blockMask),
        threadMask_(kAsynchronous | layout_.blockMask | layout_.threadMask | kSharingMask) {
    const Site& site = launch_.sites[siteOf(stamp)];
    const BlockOrder& block = cluster.order.block(layout_.rank(stamp));
    const WarpOrder& warp = block.warps[layout_.warp(stamp)];
    sort_ = site.sort;
    blockSpan_ = layout_.spanUntil(block.floor);
    warpSpans_ = {layout_.spanUntil(warp.floor), layout_.spanUntil(warp.readFloor)};
    lanesDiffer_ = warp.groups.size() > 1;
    hasClocks_ = !warp.groups.empty() || block.common.known;
    if (event == nullptr || event->space == MemorySpace::Shared)
      shared_ = &cluster.shared[event != nullptr ? event->ownerRank : 0];
    skipsCrowded_ = shared_ == nullptr && sort_ == WeakRead && launch_.flags.empty();
    if (sort_ != WeakWrite && !(isStrong(sort_) && launch_.sites.hasDoubtfulStrongAccess())) {
      if (shared_ == nullptr && launch_.flags.empty()) farApart_ = layout_.clusterMask;
      if (shared_ != nullptr && !cluster.order.hasClocks())
        farApart_ = layout_.threadMask & ~kLaneMask;
    }
    if (event == nullptr) return;
    rivals_ = isRead(sort_) ? 1U << WeakWrite | 1U << StrongWrite : (1U << kSorts) - 1;
    if (isStrong(sort_) && !launch_.sites.hasDoubtfulStrongAccess())
      rivals_ &= 1U << WeakWrite | 1U << WeakRead;
    // In a scan that works in place, the next block may yet read an element that stays where it is.
    marksUnchanged_ = cluster.order.flagUse().signalled && shared_ == nullptr && event->stored &&
                      launch_.reporter.ignoresIrrelevantWrites();
    if (site.channel != Channel::Immediate) stampAsynchronous(site.channel);
  }

  void cover(const Footprint& footprint) {
    const LaneMask lanes = footprint.lanes;
    const unsigned first = std::countr_zero(lanes), last = std::bit_width(lanes) - 1;
    const bool regular = std::has_single_bit(footprint.bytes);
    if (footprint.pattern == AccessPattern::Consecutive && regular)
      return coverLanes(footprint.begin, footprint.bytes, first, last - first + 1);
    // Of lanes with one address, the first and the last stand for those between.
    const bool skipsRepeats = !lanesDiffer_ && (event_ == nullptr || !event_->stored);
    if (footprint.pattern == AccessPattern::Uniform && skipsRepeats) {
      const bool done = coverLane(footprint.begin, footprint.bytes, first);
      if (!done && last != first) coverLane(footprint.begin, footprint.bytes, last);
      return;
    }
    const auto [follows, repeats] = neighboursOf(footprint);
    for (LaneMask left = lanes & ~(skipsRepeats ? repeats & repeats >> 1 : 0); left != 0;) {
      const unsigned lane = std::countr_zero(left);
      unsigned count = 1 + std::countr_one(follows >> lane >> 1);
      if (count > 1 && regular && (footprint.bytes != kWordBytes || count >= kCellsAtOnce)) {
        coverLanes(footprint.addresses[lane], footprint.bytes, lane, count);
      } else {
        count = 1;
        coverLane(footprint.addresses[lane], footprint.bytes, lane);
      }
      left &= ~LaneMask{1} << (lane + count - 1);
    }
  }

 private:
  void stampAsynchronous(Channel channel) {
    stamp_ |= kAsynchronous;
    if (channel != Channel::Mbarrier) return;
    stamp_ = (stamp_ & ~(layout_.blockMask | layout_.threadMask)) |
             layout_.ofBlock(cluster_.number, event_->mbarrierRank) |
             layout_.ofMbarrier(event_->mbarrierOffset);
    stampedBits_ = kAllBytes;
  }

  Page& pageAt(Address address) const {
    return shared_ ? shared_->pageAt(address) : launch_.shadow.pageAt(address, *cluster_.purse);
  }

  Plane* planeAt(Page& page, unsigned index) {
    Plane* const plane = page.plane(sort_, index);
    return plane != nullptr ? plane : addPlane(page, index);
  }

  [[gnu::noinline]] Plane* addPlane(Page& page, unsigned index) {
    return shared_ ? shared_->addPlane(page, sort_, index)
                   : launch_.shadow.addPlane(page, sort_, index, *cluster_.purse);
  }

  // True if no other lane need look at these bytes.
  bool coverLane(Address address, std::uint32_t bytes, unsigned lane) {
    const unsigned offset = address % kWordBytes;
    if (offset + bytes > kWordBytes)
      return coverRange(address, bytes, std::uint64_t{lane} << kOneLaneForAll, kOneLaneForAll);
    const Run run{pageAt(address), address - offset, 1, std::uint64_t{lane} << kOneLaneForAll,
                  kOneLaneForAll};
    if (skipsCrowded_ && isCrowded(run.page, run.index(), 1)) return true;
    if (farApart_ != 0 && isSettled(run.page, run.index())) return true;
    if (bytes == kWordBytes) {
      coverRun(run);
    } else {
      coverBytes(run.page, run.address, ((1U << bytes) - 1) << offset, lane);
    }
    return false;
  }

  // Whether two accesses of this sort are there that no barrier has ordered or can order before a
  // third. Whatever races with this access then races with one of them.
  bool isSettled(const Page& page, unsigned index) const {
    const Plane* const second = page.plane(sort_, 1);
    if (second == nullptr) return false;
    const Cell a = load(&(*page.plane(sort_, 0))[index], Cell{}),
               b = load(&(*second)[index], Cell{});
    return (bytesOf(a & b) == 15) & (((a ^ b) & farApart_) != 0) &
           (std::min(a - blockStart_, b - blockStart_) >= blockSpan_);
  }

  void coverLanes(Address address, std::uint32_t bytes, unsigned lane, unsigned count) {
    coverRange(address, std::uint64_t{bytes} * count, std::uint64_t{lane} * bytes,
               std::countr_zero(bytes));
  }

  // Byte i is of the lane (start + i) >> shift.
  bool coverRange(Address address, std::uint64_t size, std::uint64_t start, unsigned shift) {
    bool crowded = skipsCrowded_;
    while (size != 0) {
      Page& page = pageAt(address);
      const unsigned offset = address % kWordBytes;
      std::uint64_t taken = 0;
      if (offset == 0 && size >= kWordBytes && (shift > 2 || start % (1U << shift) == 0)) {
        taken =
            std::min<std::uint64_t>(size - size % kWordBytes, kPageBytes - address % kPageBytes);
        const Run run{page, address, static_cast<unsigned>(taken / kWordBytes), start, shift};
        if (!skipsCrowded_ || !isCrowded(page, run.index(), run.count)) {
          crowded = false;
          coverRun(run);
        }
      } else {
        const std::uint64_t ofLane = (((start >> shift) + 1) << shift) - start;
        taken = std::min({size, ofLane, std::uint64_t{kWordBytes - offset}});
        coverBytes(page, address - offset, ((1U << taken) - 1) << offset, start >> shift);
        crowded = false;
      }
      address += taken;
      start += taken;
      size -= taken;
    }
    return crowded;
  }

  // All ones where the cell is empty, below a floor, or the thread's own.
  template <class T>
  [[gnu::always_inline]] T plainlyOrdered(T cell, T self, unsigned sort) const {
    // Compared as signed numbers, which every instruction set can do.
    using Signed =
        std::conditional_t<sizeof(T) == sizeof(Cell), std::int64_t, decltype(Cells{} == 0)>;
    const auto below = [age = (Signed)(cell + (kAsynchronous - blockStart_))](Cell span) {
      return where(age < static_cast<std::int64_t>(span ^ kAsynchronous));
    };
    const T difference = (cell ^ self) & threadMask_;
    return where(cell == 0) | below(blockSpan_) | where(difference == 0) |
           (where(difference >> kWarpShift == 0) & below(warpSpans_[sort / WeakRead]));
  }

  template <class Visit>
  [[gnu::always_inline]] void forEachRivalPlane(const Page& page, Visit visit) const {
    for (unsigned sorts = page.sorts.load(std::memory_order_acquire) & rivals_; sorts != 0;
         sorts &= sorts - 1) {
      const unsigned sort = std::countr_zero(sorts);
      for (unsigned i = 0; i < kMostPlanes; ++i) {
        const Plane* const plane = page.plane(sort, i);
        if (plane == nullptr) break;
        visit(*plane, sort);
      }
    }
  }

  void coverRun(const Run& run) {
    const Cell rest = run.sharing() | kAllBytes;
    const auto detailOf = [&](auto words) { return run.lane(words) << kLaneShift | rest; };
    Cell doubt = 0;
    forEachRivalPlane(run.page, [&](const Plane& plane, unsigned sort) {
      const Cell* const cells = &plane[run.index()];
      doubt |= overWords(run.count, [&](unsigned word, auto words) {
        return ~plainlyOrdered(load(cells + word, words), detailOf(words) | self_, sort);
      });
    });
    if (doubt != 0 || (marksUnchanged_ && run.page.plane(WeakRead, 0) != nullptr))
      return coverExactly(run, true);

    Plane* const plane = planeAt(run.page, 0);
    if (plane == nullptr) return;
    Cell* const first = &(*plane)[run.index()];
    const bool replacesAll =
        sort_ == WeakWrite ||
        overWords(run.count, [&](unsigned word, auto words) {
          return ~plainlyOrdered(load(first + word, words), detailOf(words) | self_, sort_);
        }) == 0;
    if (replacesAll) {
      overWords(run.count, [&](unsigned word, auto words) {
        store(first + word, (detailOf(words) & stampedBits_) | stamp_);
        return words;
      });
      return;
    }
    Plane* const other = hasClocks_ ? nullptr : planeAt(run.page, 1);
    if (other == nullptr) return coverExactly(run, false);
    keepFarthest(run, first, &(*other)[run.index()], detailOf);
  }

  // Of unordered accesses of one sort, the two from the most distant threads are enough: whoever
  // is ordered after both through barriers is so after those between.
  template <class DetailOf>
  void keepFarthest(const Run& run, Cell* first, Cell* second, DetailOf detailOf) {
    const Cell placeMask = layout_.blockMask | layout_.threadMask;
    const Cell sparse = overWords(run.count, [&](unsigned word, auto words) {
      const auto a = load(first + word, words), b = load(second + word, words);
      const auto self = detailOf(words) | self_, mine = (detailOf(words) & stampedBits_) | stamp_;
      const auto replacesA = plainlyOrdered(a, self, sort_);
      const auto replacesB = ~replacesA & (plainlyOrdered(b, self, sort_) |
                                           where(((a ^ b) & placeMask) < ((a ^ mine) & placeMask)));
      const auto newB = b ^ ((b ^ mine) & replacesB);
      store(first + word, a ^ ((a ^ mine) & replacesA));
      store(second + word, newB);
      return replacesA | where(((a ^ newB) & layout_.clusterMask) == 0) | (~(a & newB) & kAllBytes);
    });
    if (sparse == 0 && skipsCrowded_) setCrowded(run.page, run.index(), run.count);
  }

  [[gnu::noinline]] void coverExactly(const Run& run, bool checks) {
    const unsigned bytesOfLane = 1U << std::min(run.shift, 2U);
    for (std::uint64_t word = 0; word < run.count; ++word) {
      const Address address = run.address + word * kWordBytes;
      const auto lane = static_cast<unsigned>(run.lane(word));
      Cell marks = 0;
      for (unsigned i = 0; checks && i * bytesOfLane < kWordBytes; ++i)
        marks |= check(run.page, address, ((1U << bytesOfLane) - 1) << i * bytesOfLane, lane + i);
      if (run.sharing() != 0) marks = run.sharing() | (marks != 0 ? kEcho : 0);
      remember(run.page, address, Cell{lane} << kLaneShift | kAllBytes | marks);
    }
  }

  [[gnu::noinline]] void coverBytes(Page& page, Address word, unsigned bytes, unsigned lane) {
    const Cell marks = check(page, word, bytes, lane);
    remember(page, word, Cell{lane} << kLaneShift | Cell{bytes} << kBytesShift | marks);
  }

  Cell check(const Page& page, Address word, unsigned bytes, unsigned lane) {
    Cell marks =
        marksUnchanged_ && judge_.storesSameValue(*event_, 0, word, bytes, lane) ? kEcho : 0;
    forEachRivalPlane(page, [&](const Plane& plane, unsigned sort) {
      const Cell earlier = load(&plane[word / kWordBytes % kPageWords], Cell{});
      const unsigned common = bytesOf(earlier) & bytes;
      if (common != 0 && plainlyOrdered(earlier, self_ | Cell{lane} << kLaneShift, sort) == 0)
        marks |= judge_.judge(*event_, earlier, word, common, lane);
    });
    return marks;
  }

  void remember(Page& page, Address word, Cell detail) {
    const unsigned index = word / kWordBytes % kPageWords;
    const Cell mine = (detail & stampedBits_) | stamp_;
    Cell *rival = nullptr, *last = nullptr;
    for (unsigned i = 0; i < kMostPlanes; ++i) {
      Plane* const plane = planeAt(page, i);
      if (plane == nullptr) break;
      last = &(*plane)[index];
      const Cell earlier = load(last, Cell{});
      if (((earlier ^ mine) & ~kAllBytes) == 0) return store(last, earlier | mine);
      if ((earlier & ~mine & kAllBytes) == 0 &&
          (earlier == 0 || sort_ == WeakWrite ||
           judge_.isOrdered(earlier, bytesOf(earlier), laneOf(detail)))) {
        return store(last, mine);
      }
      if (sort_ == WeakWrite || (mine & ~earlier & kAllBytes) != 0) continue;
      if (rival != nullptr) return keepFarthest(page, index, load(rival, Cell{}), last, mine);
      rival = last;
    }
    // With no room, it takes the place of another, unless one that is as good is there.
    if (last != nullptr && last != rival) store(last, mine);
  }

  void keepFarthest(Page& page, unsigned index, Cell first, Cell* place, Cell mine) {
    const Cell placeMask = layout_.blockMask | layout_.threadMask;
    Cell second = load(place, Cell{});
    if (((first ^ second) & placeMask) < ((first ^ mine) & placeMask)) store(place, second = mine);
    if (skipsCrowded_ && ((first ^ second) & layout_.clusterMask) != 0 &&
        bytesOf(first & second) == 15)
      setCrowded(page, index, 1);
  }

  ClusterState& cluster_;
  LaunchState& launch_;
  const Layout& layout_;
  const AccessEvent* event_;
  Judge judge_;
  SharedShadow* shared_ = nullptr;
  // The cells of an immediate access by the warp, and of this one, without lane and bytes.
  Cell self_, stamp_, stampedBits_ = ~Cell{0};
  Cell blockStart_, threadMask_, blockSpan_;
  Cell farApart_ =
      0;  // Cells that differ in these bits are of threads that only a floor can order.
  std::array<Cell, 2> warpSpans_;  // For earlier writes, and for earlier reads.
  Sort sort_;
  unsigned rivals_ = 0;  // The sorts that it can race with.
  bool lanesDiffer_, hasClocks_, skipsCrowded_, marksUnchanged_ = false;
};

void probe(ClusterState& cluster, Cell stamp, const Footprint& footprint,
           const AccessEvent* event) {
  Probe(cluster, stamp, event).cover(footprint);
}

[[gnu::flatten, gnu::target("avx2,bmi,bmi2,lzcnt,popcnt")]] void probeWithAvx2(
    ClusterState& cluster, Cell stamp, const Footprint& footprint, const AccessEvent* event) {
  probe(cluster, stamp, footprint, event);
}

bool hasAvx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

const auto kProbe = hasAvx2() ? probeWithAvx2 : probe;

void defer(ClusterState& cluster, Cell stamp, const AccessEvent& event) {
  DeferredRead& read = cluster.deferred.emplace_back();
  read.stamp = stamp;
  read.lanes = event.lanes;
  read.bytes = event.bytes;
  read.begin = static_cast<std::uint32_t>(event.begin);
  read.pattern = event.pattern;
  if (event.pattern == AccessPattern::Scattered)
    std::ranges::copy(event.addresses, read.offsets.begin());
}

void stopDeferring(ClusterState& cluster) {
  for (const DeferredRead& read : cluster.deferred) {
    std::array<Address, kWarpSize> addresses;
    if (read.pattern == AccessPattern::Scattered) {
      std::ranges::copy(read.offsets, addresses.begin());
    } else {
      addresses.fill(read.begin);
    }
    kProbe(cluster, read.stamp,
           {read.lanes, read.bytes, read.pattern, read.begin, addresses.data()}, nullptr);
  }
  cluster.deferred.clear();
  cluster.defersReads = false;
}

}  // namespace

void checkAccess(ClusterState& cluster, const AccessEvent& event) {
  LaunchState& launch = *cluster.launch;
  const unsigned number = launch.sites.numberOf(event);
  if (number == SiteTable::kNone) return;
  const Cell stamp = launch.layout.ofBlock(cluster.number, event.rank) |
                     launch.layout.ofTime(cluster.order.stamp()) | Cell{event.warp} << kWarpShift |
                     number;
  if (event.space == MemorySpace::Shared) {
    const bool reads = event.kind == AccessKind::Read;
    const bool immediate = event.semantics.completion == Completion::Immediate;
    if (cluster.defersReads && reads && immediate && std::has_single_bit(event.bytes) &&
        cluster.deferred.size() < kMostDeferred) {
      return defer(cluster, stamp, event);
    }
    if (cluster.defersReads && !reads) stopDeferring(cluster);
    if (!reads && !immediate) cluster.mayDefer = false;
  } else if (cluster.purse == nullptr || cluster.worker != event.worker) {
    const int worker = static_cast<int>(event.worker), last = launch.lastWorker.exchange(worker);
    if (last >= 0 && last != worker) launch.hasSeveralWorkers = true;
    cluster.worker = event.worker;
    cluster.purse = &launch.purses[event.worker];
  }
  kProbe(cluster, stamp,
         {event.lanes, event.bytes, event.pattern, event.begin, event.addresses.data()}, &event);
}

}  // namespace ocelot::trace::race
