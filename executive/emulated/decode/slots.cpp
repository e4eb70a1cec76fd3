#include "executive/emulated/decode/slots.h"

#include <algorithm>
#include <limits>
#include <queue>

namespace ocelot::emulated {
namespace {

constexpr std::uint32_t kForever = std::numeric_limits<std::uint32_t>::max();

struct Interval {
  std::uint32_t begin = kForever, end = 0;

  void cover(std::uint32_t position) {
    begin = std::min(begin, position);
    end = std::max(end, position);
  }
};

// Slots of one size and use.
struct Pool {
  using EndAndNumber = std::pair<std::uint32_t, std::uint32_t>;

  std::uint32_t slotBytes;
  std::uint32_t count = 0;
  std::vector<std::uint32_t> free{};
  std::priority_queue<EndAndNumber, std::vector<EndAndNumber>, std::greater<>> taken{};
  Slot base = 0;

  std::uint32_t take(Interval interval) {
    for (; !taken.empty() && taken.top().first < interval.begin; taken.pop())
      free.push_back(taken.top().second);
    if (free.empty()) free.push_back(count++);
    const std::uint32_t number = free.back();
    free.pop_back();
    taken.emplace(interval.end, number);
    return number;
  }
};

std::vector<Interval> findIntervals(const FlowGraph& graph, const Liveness& liveness,
                                    std::vector<bool>& transient) {
  std::vector<Interval> intervals(graph.values.size());
  std::uint32_t position = 0;
  const auto cover = [&](Value value) { intervals[indexOf(value)].cover(position); };
  std::vector<bool> awaited(graph.blocks.size());
  for (BlockIndex block = 0; block < graph.blocks.size(); ++block) {
    liveness.forEachLiveInto(block, cover);
    // Compiled code writes whole rows, so what waiting lanes need shares no slot with them.
    for (const BlockIndex waiting : graph.blocks[block].frontier) {
      if (!awaited[waiting]) liveness.forEachLiveInto(waiting, cover);
      awaited[waiting] = true;
    }
    for (const Step& step : graph.blocks[block].steps) {
      ++position;
      // Other lanes run while these wait at a collective or for their turn at a call.
      const bool waits = step.kind == Step::Kind::Collective || step.kind == Step::Kind::Call;
      for (const Values* values : {&step.results, &step.sources}) {
        for (const Value value : *values) {
          cover(value);
          const bool lasts = graph[value].hoisted || graph[value].inPlace;
          if (lasts) intervals[indexOf(value)] = {0, kForever};
          if (lasts || waits || liveness.crossesBlocks(value)) transient[indexOf(value)] = false;
        }
      }
    }
    for (const BlockIndex successor : graph.blocks[block].successors())
      liveness.forEachLiveInto(successor, cover);
    ++position;
  }
  return intervals;
}

}  // namespace

SlotAssignment assignSlots(const FlowGraph& graph, const Liveness& liveness) {
  SlotAssignment assignment{std::vector<Slot>(graph.values.size()),
                            std::vector<bool>(graph.values.size(), true)};
  const std::vector<Interval> intervals = findIntervals(graph, liveness, assignment.transient);

  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    if (intervals[i].begin == kForever) continue;
    if (graph.values[i].isConstant) {
      assignment.slots[i] = kFirstConstant + assignment.constants.size() * sizeof(std::uint64_t);
      assignment.constants.push_back(graph.values[i].bits);
    } else {
      order.push_back(i);
    }
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return intervals[i].begin; });

  // Scalars; then for each width, lasting and transient.
  constexpr std::uint32_t kWords = kWarpSize * sizeof(std::uint32_t);
  std::array<Pool, 7> pools{{{8}, {4}, {4}, {kWords}, {kWords}, {2 * kWords}, {2 * kWords}}};
  const auto poolOf = [&](std::size_t i) -> Pool& {
    const ValueInfo& info = graph.values[i];
    return pools[info.varying ? 1 + 2 * static_cast<std::size_t>(info.width) +
                                    (assignment.transient[i] ? 1 : 0)
                              : 0];
  };
  for (const std::size_t i : order) assignment.slots[i] = poolOf(i).take(intervals[i]);

  std::uint64_t end = kFirstConstant + assignment.constants.size() * sizeof(std::uint64_t);
  for (Pool& pool : pools) {
    pool.base = executive::alignUp(end, std::min<std::uint32_t>(pool.slotBytes, sizeof(CacheLine)));
    end = pool.base + std::uint64_t{pool.count} * pool.slotBytes;
  }
  if (end > std::numeric_limits<std::int32_t>::max())
    throw Error("a function has too many registers");
  for (const std::size_t i : order)
    assignment.slots[i] = poolOf(i).base + assignment.slots[i] * poolOf(i).slotBytes;
  assignment.frameBytes = static_cast<std::uint32_t>(end);
  return assignment;
}

}  // namespace ocelot::emulated
