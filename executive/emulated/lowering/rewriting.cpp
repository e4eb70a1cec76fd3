#include "executive/emulated/lowering/rewriting.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ptx/approximations.h"
#include "ptx/contraction.h"

namespace ocelot::emulated {
namespace {

bool isFloatingPoint(const ptx::Instruction& instruction) {
  return std::ranges::any_of(instruction.modifiers, [](const ptx::Modifier& modifier) {
    return modifier.type && ptx::isFloat(*modifier.type);
  });
}

}  // namespace

Rewriting::Rewriting(ptx::Body& body, bool optimised) : body_(body) {
  if (!optimised || std::ranges::none_of(body.instructions, isFloatingPoint)) return;
  std::vector<ptx::Instruction> written = body.instructions;
  std::vector<ptx::Label> labels = body.labels;
  // The rewrites keep the order, and give each new instruction the line of the one it comes from.
  for (std::uint32_t i = 0; i < written.size(); ++i) body.instructions[i].line = i;
  ptx::expandApproximations(body);
  ptx::contract(body);
  rewritten_ = std::exchange(body.instructions, std::move(written));
  body.labels = std::move(labels);

  starts_.resize(body.instructions.size() + 1);
  for (const ptx::Instruction& instruction : rewritten_) ++starts_[instruction.line + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

std::span<const ptx::Instruction> Rewriting::of(std::uint32_t index) const {
  if (index + 1 >= starts_.size()) return {&body_.instructions[index], 1};
  return std::span(rewritten_).subspan(starts_[index], starts_[index + 1] - starts_[index]);
}

}  // namespace ocelot::emulated
