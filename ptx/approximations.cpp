#include "ptx/approximations.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>

#include "ptx/float_mode.h"
#include "ptx/syntax/vocabulary.h"

namespace ocelot::ptx {
namespace {

using Kind = Operand::Kind;

// A division scales both operands if the divisor is outside these, the larger only with .full.
constexpr float kSmallestDivisor = 0x1p-126F, kScaleOfSmall = 0x1p24F;
constexpr float kLargestDivisor = 0x1p126F, kScaleOfLarge = 0.25F;

bool isApproximateSingle(const Instruction& instruction) {
  return (hasModifier(instruction, "approx") || hasModifier(instruction, "full")) &&
         hasModifier(instruction, "f32");
}

// Anything else is left as written, to be refused by name.
bool isWellFormed(const Instruction& instruction) {
  return instruction.modifiers.size() == (hasModifier(instruction, "ftz") ? 3U : 2U) &&
         instruction.operands[0].kind == Kind::Register;
}

std::optional<double> trueValue(Opcode opcode, double a) {
  switch (opcode) {
    case Opcode::Rcp: return 1 / a;
    case Opcode::Sqrt: return std::sqrt(a);
    case Opcode::Rsqrt: return 1 / std::sqrt(a);
    case Opcode::Sin: return std::sin(a);
    case Opcode::Cos: return std::cos(a);
    case Opcode::Lg2: return std::log2(a);
    case Opcode::Ex2: return std::exp2(a);
    default: return std::nullopt;
  }
}

Operand literal(float value) {
  Operand operand;
  operand.kind = Kind::Single;
  operand.bits = std::bit_cast<std::uint32_t>(value);
  return operand;
}

class Expander {
 public:
  explicit Expander(Body& body) : body_(body), facts_(body.registers.size()) {
    for (const std::uint32_t index : body.signatureRegisters) ++facts_[index].writes;
    for (const Instruction& instruction : body.instructions) survey(instruction);
  }

  void run() {
    std::vector<std::uint32_t> newIndices;
    for (const Instruction& instruction : std::exchange(body_.instructions, {})) {
      newIndices.push_back(sizeOf(body_.instructions));
      original_ = &instruction;
      if (!rewrite(instruction)) body_.instructions.push_back(instruction);
      noteConstant(body_.instructions.back());
    }
    newIndices.push_back(sizeOf(body_.instructions));
    for (Label& label : body_.labels) label.instruction = newIndices[label.instruction];
  }

 private:
  struct Facts {
    unsigned writes = 0;
    bool mayBeAdded = false;
    std::optional<float> constant;
  };

  void countWrites(const Operand& result) {
    if (result.kind == Kind::Register) ++facts_[result.index].writes;
    for (const Operand& element : result.elements) countWrites(element);
  }

  void survey(const Instruction& instruction) {
    if (writesFirstOperand(instruction)) countWrites(instruction.operands[0]);
    const Opcode opcode = instruction.opcode;
    if (opcode != Opcode::Add && opcode != Opcode::Sub && opcode != Opcode::Neg &&
        opcode != Opcode::Mov) {
      return;
    }
    for (std::size_t i = 1; i < instruction.operands.size(); ++i) {
      const Operand& source = instruction.operands[i];
      if (source.kind == Kind::Register) facts_[source.index].mayBeAdded = true;
    }
  }

  std::optional<float> constantOf(const Operand& operand) const {
    if (operand.kind == Kind::Register && !operand.negated) return facts_[operand.index].constant;
    if (operand.kind == Kind::Double)
      return static_cast<float>(std::bit_cast<double>(operand.bits));
    if (operand.kind != Kind::Single) return std::nullopt;
    return std::bit_cast<float>(static_cast<std::uint32_t>(operand.bits));
  }

  void noteConstant(const Instruction& instruction) {
    if (instruction.opcode != Opcode::Mov || instruction.guard != Instruction::kNone) return;
    const Operand& result = instruction.operands[0];
    if (result.kind != Kind::Register || facts_[result.index].writes != 1) return;
    Operand source = instruction.operands[1];
    if (source.kind == Kind::Integer && hasModifier(instruction, "b32")) source.kind = Kind::Single;
    facts_[result.index].constant = constantOf(source);
  }

  bool rewrite(const Instruction& instruction) {
    if (!isApproximateSingle(instruction) || !isWellFormed(instruction)) return false;
    const std::optional<float> constant = constantOf(instruction.operands.back());
    if (instruction.opcode != Opcode::Div) return constant && fold(*constant);
    if (constant) {
      divideByConstant(*constant);
    } else if (facts_[instruction.operands[0].index].mayBeAdded) {
      divideByRegister();
    } else {
      return false;
    }
    return true;
  }

  // Zeros, subnormals, infinities and NaNs are left to the instruction.
  bool fold(float operand) {
    const std::optional<double> value = trueValue(original_->opcode, operand);
    if (!value || !std::isnormal(operand) || !std::isnormal(static_cast<float>(*value)))
      return false;
    finish(Opcode::Mov, {"f32"}, {literal(static_cast<float>(*value))});
    return true;
  }

  void divideByConstant(float divisor) {
    const bool isSmall = std::fabs(divisor) < kSmallestDivisor;
    const bool isLarge = std::fabs(divisor) > kLargestDivisor;
    float scale = isLarge && isFull() ? kScaleOfLarge : 1;
    if (isSmall && !flushes()) scale = kScaleOfSmall;
    float reciprocal = 1 / (divisor * (isSmall && flushes() ? 0 : scale));
    if (isLarge && !isFull()) reciprocal *= 0;
    const Operand& dividend = original_->operands[1];
    multiply(scale == 1 ? dividend : scaled(dividend, literal(scale)), literal(reciprocal));
  }

  void divideByRegister() {
    Operand dividend = original_->operands[1], divisor = original_->operands[2];
    if (isFull() || !flushes()) {
      const Operand scale = scaleFor(divisor);
      dividend = scaled(dividend, scale);
      divisor = scaled(divisor, scale);
    }
    multiply(dividend, computed(Opcode::Rcp, {"approx", "ftz", "f32"}, {divisor}));
  }

  Operand scaleFor(const Operand& divisor) {
    const Operand magnitude = computed(Opcode::Abs, {"f32"}, {divisor});
    Operand scale = literal(1);
    const auto scaleIf = [&](std::string_view comparison, float limit, float factor) {
      const Operand isBeyond =
          computed(Opcode::Setp, {comparison, "f32"}, {magnitude, literal(limit)});
      scale = computed(Opcode::Selp, {"f32"}, {literal(factor), scale, isBeyond});
    };
    if (!flushes()) scaleIf("lt", kSmallestDivisor, kScaleOfSmall);
    if (isFull()) scaleIf("gt", kLargestDivisor, kScaleOfLarge);
    return scale;
  }

  bool isFull() const { return hasModifier(*original_, "full"); }
  bool flushes() const { return hasModifier(*original_, "ftz"); }
  std::string_view flushModifier() const { return flushes() ? "ftz" : ""; }

  Operand scaled(const Operand& value, const Operand& scale) {
    return computed(Opcode::Mul, {"rn", flushModifier(), "f32"}, {value, scale});
  }

  void multiply(const Operand& a, const Operand& b) {
    finish(Opcode::Mul, {flushModifier(), "f32"}, {a, b});
  }

  using Names = std::initializer_list<std::string_view>;
  using Sources = std::initializer_list<Operand>;

  // A step into a new register, which needs no guard.
  Operand computed(Opcode opcode, Names modifiers, Sources sources) {
    Operand result;
    result.kind = Kind::Register;
    result.index = sizeOf(body_.registers);
    body_.registers.push_back({"%quotient$" + std::to_string(result.index),
                               opcode == Opcode::Setp ? Type::Pred : Type::F32});
    Instruction& step = finish(opcode, modifiers, sources);
    step.operands[0] = result;
    step.guard = Instruction::kNone;
    step.guardNegated = false;
    return result;
  }

  // A step with the original's result, guard and position. Empty modifiers are left out.
  Instruction& finish(Opcode opcode, Names modifiers, Sources sources) {
    Instruction& step = body_.instructions.emplace_back(*original_);
    step.opcode = opcode;
    step.modifiers.clear();
    for (const std::string_view name : modifiers) {
      if (!name.empty()) step.modifiers.push_back(*syntax::modifierOf(opcode, name));
    }
    step.operands.resize(1);
    step.operands.insert(step.operands.end(), sources);
    return step;
  }

  Body& body_;
  std::vector<Facts> facts_;
  const Instruction* original_ = nullptr;
};

}  // namespace

void expandApproximations(Body& body) {
  if (std::ranges::none_of(body.instructions, isApproximateSingle)) return;
  const DefaultFloatMode mode;
  Expander(body).run();
}

}  // namespace ocelot::ptx
