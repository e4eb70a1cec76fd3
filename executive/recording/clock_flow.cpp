#include "executive/recording/clock_flow.h"

#include <algorithm>
#include <optional>

#include "ptx/function.h"

namespace ocelot::executive {
namespace {

using ptx::Instruction;
using ptx::Opcode;
using ptx::Operand;

bool hasEffect(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Atom:
    case Opcode::Call: return true;
    case Opcode::Bra:
    case Opcode::Fence:
    case Opcode::Membar:
    case Opcode::Nanosleep: return false;
    default: return !writesFirstOperand(instruction);
  }
}

// Follows a clock's values through the registers, in no particular order.
class ClockFlow {
 public:
  explicit ClockFlow(const ptx::Body& body)
      : body_(body), timed_(body.registers.size()), governed_(body.instructions.size()) {}

  bool reachesResults() {
    if (spread()) return true;
    const auto backsOff = [this](const Instruction& instruction) {
      return instruction.opcode == Opcode::Nanosleep && isTimed(instruction.operands.front());
    };
    if (std::ranges::any_of(body_.instructions, backsOff)) return false;
    for (std::size_t at = 0; at < body_.instructions.size(); ++at) {
      const Instruction& instruction = body_.instructions[at];
      if (instruction.opcode == Opcode::Bra && hasTimedGuard(instruction) && !govern(at))
        return true;
    }
    return spread();
  }

 private:
  bool isTimed(const Operand& operand) const {
    if (operand.kind == Operand::Kind::Register) return timed_[operand.index];
    if (operand.kind == Operand::Kind::Special) {
      return operand.suffix.starts_with("clock") || operand.suffix.starts_with("globaltimer");
    }
    return std::ranges::any_of(operand.elements, [this](auto& part) { return isTimed(part); });
  }

  bool hasTimedGuard(const Instruction& instruction) const {
    return instruction.guard != Instruction::kNone && timed_[instruction.guard];
  }

  void mark(const Operand& result) {
    if (result.kind == Operand::Kind::Register && !timed_[result.index]) {
      timed_[result.index] = changed_ = true;
    }
    for (const Operand& part : result.elements) mark(part);
  }

  // True once an effect is reached.
  bool spread() {
    for (changed_ = true; changed_;) {
      changed_ = false;
      for (std::size_t at = 0; at < body_.instructions.size(); ++at) {
        const Instruction& instruction = body_.instructions[at];
        const bool writes = writesFirstOperand(instruction);
        const bool timed =
            governed_[at] || hasTimedGuard(instruction) ||
            std::any_of(instruction.operands.begin() + writes, instruction.operands.end(),
                        [this](auto& operand) { return isTimed(operand); });
        if (timed && hasEffect(instruction)) return true;
        if (timed && writes) mark(instruction.operands.front());
      }
    }
    return false;
  }

  std::optional<std::size_t> targetOf(std::size_t at) const {
    const Instruction& instruction = body_.instructions[at];
    if (instruction.opcode != Opcode::Bra ||
        instruction.operands.front().kind != Operand::Kind::Label) {
      return std::nullopt;
    }
    return body_.labels[instruction.operands.front().index].instruction;
  }

  // Marks what a timed branch decides about: the loop that it ends, or else what it skips. False if
  // that has another way out, so that the time decides which is taken.
  bool govern(std::size_t branch) {
    const std::size_t target = targetOf(branch).value_or(0);
    std::size_t begin = std::min(branch, target), end = target > branch ? target : branch + 1;
    for (std::size_t at = branch + 1; at < target; ++at) {
      if (targetOf(at).value_or(at) > branch) continue;
      begin = targetOf(at).value_or(at);
      end = at + 1;
      break;
    }
    for (std::size_t at = begin; at < end; ++at) {
      const std::size_t next = targetOf(at).value_or(at);
      if (at != branch && (next < begin || next >= end) && !hasTimedGuard(body_.instructions[at])) {
        return false;
      }
      governed_[at] = true;
    }
    return true;
  }

  const ptx::Body& body_;
  std::vector<bool> timed_;     // For each register.
  std::vector<bool> governed_;  // For each instruction: time decides whether or how often it runs.
  bool changed_ = false;
};

}  // namespace

bool resultsDependOnClock(const ptx::Body& body) { return ClockFlow(body).reachesResults(); }

}  // namespace ocelot::executive
