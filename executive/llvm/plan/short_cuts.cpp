#include "executive/llvm/plan/short_cuts.h"

#include <optional>

namespace ocelot::jit {
namespace {

using Ending = PlannedBlock::Ending;

// The barrier that the edge leads to with no work on the way, or kNone for an exit.
std::optional<Index> stopAfter(const Plan& plan, Edge edge) {
  while (edge.handOver == kNone && plan.blocks[edge.target].segments.empty()) {
    const PlannedBlock& block = plan.blocks[edge.target];
    if (block.ending == Ending::Exit) return kNone;
    if (block.ending == Ending::Barrier && !block.next.polls) return edge.target;
    if (block.ending != Ending::Jump) break;
    edge = block.next;
  }
  return std::nullopt;
}

std::optional<ShortCut> shortCutFrom(const Plan& plan, Index entry) {
  const PlannedBlock& block = plan.blocks[entry];
  if (!block.segments.empty() || !block.condition.isWhole) return std::nullopt;
  const auto when = [&](bool taken, Index stop) {
    return ShortCut{entry, block.condition.slot, taken != block.negated, stop};
  };
  if (block.ending == Ending::ExitIf) return when(true, kNone);
  if (const auto stop = stopAfter(plan, block.taken)) return when(true, *stop);
  if (const auto stop = stopAfter(plan, block.next)) return when(false, *stop);
  return std::nullopt;
}

}  // namespace

std::vector<ShortCut> findShortCuts(const Plan& plan) {
  std::vector<ShortCut> shortCuts;
  for (const PlannedBlock& block : plan.blocks) {
    if (block.ending != Ending::Barrier) continue;
    if (const auto shortCut = shortCutFrom(plan, block.next.target)) shortCuts.push_back(*shortCut);
  }
  return shortCuts;
}

}  // namespace ocelot::jit
