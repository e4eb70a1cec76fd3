// Traffic, coalescing, sharing between threads, and a model of a cache.
#include <algorithm>

#include "trace/metrics/access_costs.h"
#include "trace/metrics/metric.h"

namespace ocelot::metrics {
namespace {

class MemoryTraffic final : public Metric {
 public:
  explicit MemoryTraffic(const Setup& setup) : Metric(setup, Events::Accesses) {}

  void access(const AccessEvent& event) override {
    const unsigned space =
        event.instruction.opcode() == "tex" ? kTexture : static_cast<unsigned>(event.space);
    const auto kind = static_cast<unsigned>(event.kind);
    Counters& counters = at(event, {.variant = space * kKindCount + kind});
    countLanes(counters, event.lanes);
    counters[kBytes] += std::uint64_t{event.bytes} * std::popcount(event.lanes);
    counters.least = std::min(counters.least, event.begin);
    counters.most = std::max(counters.most, event.end);
    if (event.space == MemorySpace::Shared) counters[kConflicts] += bankConflictsOf(event);
    if (event.space == MemorySpace::Global) {
      counters[kSectors] += piecesOf(event, kSectorBytes);
      counters[kSegments] += piecesOf(event, kSegmentBytes);
    }
    if (!settings().totalsOnly) list(event, kSpaces[space], kKinds[kind]);
  }

 private:
  enum : std::uint8_t { kBytes = 2, kSectors, kSegments, kConflicts };
  static constexpr unsigned kTexture = 5, kKindCount = 3;
  // In the order of MemorySpace and AccessKind.
  static constexpr std::string_view kSpaces[] = {"global",   "shared",    "local",
                                                 "constant", "parameter", "texture"};
  static constexpr std::string_view kKinds[kKindCount] = {"read", "write", "atomic"};

  void list(const AccessEvent& event, std::string_view space, std::string_view kind) {
    const std::lock_guard lock(mutex_);
    forEachThread(event, [&](unsigned lane, unsigned thread) {
      accesses_.add(event.launch.id, event.launch.kernel, linearBlock(event), thread,
                    event.instruction.function(), event.instruction.index(), space, kind,
                    hexadecimal(event.addresses[lane]), event.bytes);
    });
    if (accesses_.text().size() >= kLogBufferBytes) flush();
  }

  void flush() {
    output().append(kAccesses, accesses_);
    accesses_.clear();
  }

  void write(const LaunchInfo& launch, Totals& totals) override {
    Rows rows;
    for (const auto& [site, sums] : totals) {
      rows.add(launch.id, launch.kernel, kSpaces[site.variant / kKindCount],
               kKinds[site.variant % kKindCount], sums[kWarps], sums[kThreads], sums[kBytes],
               sums[kSectors], sums[kSegments], sums[kConflicts], hexadecimal(sums.least),
               hexadecimal(sums.most));
    }
    output().append(kMemory, rows);
    const std::lock_guard lock(mutex_);
    if (!settings().totalsOnly) flush();
  }

  std::mutex mutex_;
  Rows accesses_;
};

class SharedComputation final : public Metric {
 public:
  explicit SharedComputation(const Setup& setup) : Metric(setup, Events::SharedAccesses) {}

  void blockBegins(const BlockEvent& event) override {
    Metric::blockBegins(event);
    writers_[event.slot].clear();
  }

  void access(const AccessEvent& event) override {
    std::vector<Writer>& writers = writers_[event.ownerSlot];
    if (writers.size() < event.end) writers.resize(event.end, kNobody);
    Counters& counters = at(event);
    forEachThread(event, [&](unsigned lane, unsigned thread) {
      const auto self = static_cast<Writer>(event.rank * event.launch.block.volume() + thread);
      const auto bytes = std::span(writers).subspan(event.addresses[lane], event.bytes);
      if (event.kind != AccessKind::Write) {
        ++counters[kLoads];
        if (std::ranges::any_of(bytes, [&](Writer by) { return by != kNobody && by != self; }))
          ++counters[kCrossing];
      }
      if (event.kind != AccessKind::Read) {
        ++counters[kStores];
        std::ranges::fill(bytes, self);
      }
    });
  }

 private:
  using Writer = std::uint16_t;  // A thread of the cluster.
  static constexpr Writer kNobody = UINT16_MAX;
  enum : std::uint8_t { kLoads, kStores, kCrossing };

  void write(const LaunchInfo& launch, Totals& totals) override {
    const Counters& sums = totals[{}];
    writeRow(kSharing, launch, sums[kLoads], sums[kStores], sums[kCrossing]);
  }

  PerBlock<std::vector<Writer>> writers_;  // The last of each byte.
};

// Set-associative and write-back. A miss replaces the line that was used longest ago.
class Cache {
 public:
  explicit Cache(const CacheSettings& settings)
      : lineBytes_(settings.lineBytes),
        ways_(settings.ways),
        sets_(settings.bytes / lineBytes_ / ways_) {}

  void access(Address begin, std::uint64_t bytes, bool writes) {
    for (Address line = begin / lineBytes_; line * lineBytes_ < begin + bytes; ++line)
      touch(line, writes);
  }

  std::uint64_t hits = 0, misses = 0, writebacks = 0;

 private:
  struct Line {
    Address number;
    bool dirty;
  };

  void touch(Address number, bool writes) {
    std::vector<Line>& set = lines_[number % sets_];  // The latest first.
    auto line = std::ranges::find(set, number, &Line::number);
    if (line != set.end()) {
      ++hits;
    } else {
      ++misses;
      if (set.size() == ways_) {
        if (set.back().dirty) ++writebacks;
        set.pop_back();
      }
      line = set.insert(set.end(), {number, false});
    }
    line->dirty = line->dirty || writes;
    std::rotate(set.begin(), line, line + 1);
  }

  const std::uint64_t lineBytes_, ways_, sets_;
  std::unordered_map<Address, std::vector<Line>> lines_;
};

// It is not thread-safe, so the accesses come in an order that repeats.
class CacheSimulator final : public KernelWatcher {
 public:
  explicit CacheSimulator(const Setup& setup)
      : KernelWatcher(setup,
                      setup.settings.cache.instructions ? Events::Runs : Events::GlobalAccesses) {}

  void launchBegins(const LaunchInfo& launch) override {
    launches_.emplace(launch.id, State{Cache(settings().cache)});
  }

  void access(const AccessEvent& event) override {
    Cache& cache = launches_.at(event.launch.id).cache;
    forEachThread(event, [&](unsigned lane, unsigned) {
      cache.access(event.addresses[lane], event.bytes, event.kind != AccessKind::Read);
    });
  }

  // Functions lie one after another, in the order in which they are first entered.
  void run(const RunEvent& event) override {
    State& state = launches_.at(event.launch.id);
    const FunctionListing& function = event.instruction.listing();
    const auto [start, isNew] = state.starts.try_emplace(&function, state.codeLength);
    if (isNew) state.codeLength += function.instructions.size();
    const Address first = start->second + event.instruction.index();
    for (Address pc = first; pc < first + event.instructions.size(); ++pc)
      state.cache.access(pc * kInstructionBytes, kInstructionBytes, false);
  }

  void launchEnds(const LaunchInfo& launch) override {
    const Cache& cache = launches_.at(launch.id).cache;
    const CacheSettings& costs = settings().cache;
    writeRow(kCache, launch, cache.hits + cache.misses, cache.hits, cache.misses, cache.writebacks,
             cache.hits * costs.hitTime + cache.misses * costs.missTime +
                 cache.writebacks * costs.writebackTime);
    launches_.erase(launch.id);
  }

 private:
  static constexpr unsigned kInstructionBytes = 16;  // As on an H100.

  struct State {
    Cache cache;
    std::map<const FunctionListing*, Address> starts;
    Address codeLength = 0;
  };

  std::map<std::uint64_t, State> launches_;
};

}  // namespace

void addMemoryMetrics(const Setup& setup, Generators& generators) {
  const MetricSettings& settings = setup.settings;
  if (settings.memory) generators.push_back(std::make_shared<MemoryTraffic>(setup));
  if (settings.sharedComputation) generators.push_back(std::make_shared<SharedComputation>(setup));
  if (settings.cacheSimulator) generators.push_back(std::make_shared<CacheSimulator>(setup));
}

}  // namespace ocelot::metrics
