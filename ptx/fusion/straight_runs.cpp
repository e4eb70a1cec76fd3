#include "ptx/fusion/straight_runs.h"

#include <algorithm>

#include "ptx/branches.h"

namespace ocelot::ptx::fusion {
namespace {

constexpr std::uint32_t kNone = Instruction::kNone;

// Under a guard, such an instruction is jumped over; any other computes and selects.
bool hasEffects(const Instruction& instruction) {
  return !writesFirstOperand(instruction) || hasModifier(instruction, "sync") ||
         std::ranges::any_of(instruction.operands, [](const Operand& operand) {
           return operand.kind == Operand::Kind::Address;
         });
}

bool endsRun(const Instruction& instruction) {
  using enum Opcode;
  if (leaves(instruction)) return true;
  if (instruction.guard != kNone && hasEffects(instruction)) return true;
  const auto has = [&](std::string_view name) { return hasModifier(instruction, name); };
  switch (instruction.opcode) {
    case Call:
    case Fence:
    case Membar: return true;
    case Div:
    case Rem:
    case Rcp:
    case Sqrt: return !has("approx") && !has("full") && !has("u32");
    case Rsqrt: return has("f64") && !has("ftz");
    default: return false;
  }
}

// For each instruction and for the end, in how many ways it can be reached.
std::vector<std::uint32_t> countWaysIn(const Body& body) {
  std::vector<std::uint32_t> ways(body.instructions.size() + 1);
  ways[0] = 1;
  for (std::size_t at = 0; at < body.instructions.size(); ++at) {
    if (fallsThrough(body.instructions[at])) ++ways[at + 1];
    for (const std::uint32_t target : jumpTargets(body, body.instructions[at])) ++ways[target];
  }
  return ways;
}

std::uint32_t onlySuccessorOf(const Body& body, std::uint32_t at) {
  const Instruction& instruction = body.instructions[at];
  const bool jumps = instruction.opcode == Opcode::Bra && instruction.guard == kNone &&
                     instruction.operands[0].kind == Operand::Kind::Label;
  if (jumps) return body.labels[instruction.operands[0].index].instruction;
  return endsRun(instruction) ? kNone : at + 1;
}

}  // namespace

std::vector<Run> straightRuns(const Body& body) {
  const std::uint32_t count = sizeOf(body.instructions);
  const std::vector<std::uint32_t> waysIn = countWaysIn(body);
  std::vector<std::uint32_t> next(count, kNone);
  std::vector<bool> continues(count);
  for (std::uint32_t at = 0; at < count; ++at) {
    const std::uint32_t successor = onlySuccessorOf(body, at);
    if (successor >= count || waysIn[successor] != 1) continue;
    next[at] = successor;
    continues[successor] = true;
  }

  std::vector<Run> runs;
  for (std::uint32_t first = 0; first < count; ++first) {
    if (continues[first]) continue;
    Run& run = runs.emplace_back();
    for (std::uint32_t at = first; at != kNone; at = next[at]) run.push_back(at);
  }
  return runs;
}

}  // namespace ocelot::ptx::fusion
