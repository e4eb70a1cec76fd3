#include "ptx/fusion/products.h"

#include <algorithm>

#include "ptx/fusion/straight_runs.h"

namespace ocelot::ptx::fusion {
namespace {

using Kind = Operand::Kind;
constexpr std::uint32_t kNone = Instruction::kNone;

// Of a floating-point instruction that names no rounding.
std::optional<Format> looseFormatOf(const Instruction& instruction) {
  std::optional<Type> type;
  bool flushes = false, saturates = false;
  for (const Modifier& modifier : instruction.modifiers) {
    if (modifier.name == "ftz") {
      flushes = true;
    } else if (modifier.name == "sat") {
      saturates = true;
    } else if (modifier.type && isFloat(*modifier.type) && !type) {
      type = modifier.type;
    } else {
      return std::nullopt;
    }
  }
  return type ? std::optional(Format{*type, flushes, saturates}) : std::nullopt;
}

bool isPlainRegister(const Operand& operand) {
  return operand.kind == Kind::Register && !operand.negated && operand.bits == 0 &&
         operand.suffix.empty();
}

bool hasPlainOperands(const Instruction& instruction) {
  return isPlainRegister(instruction.operands[0]) &&
         std::ranges::all_of(instruction.operands, [](const Operand& operand) {
           return isPlainRegister(operand) || isLiteral(operand);
         });
}

template <typename Visitor>
void forEachRegister(const Operand& operand, const Visitor& visit) {
  if (operand.kind == Kind::Register) visit(operand.index);
  for (const Operand& element : operand.elements) forEachRegister(element, visit);
}

// A guarded instruction may keep its result's old value, which counts as reading it.
template <typename Visitor>
void forEachRead(const Instruction& instruction, const Visitor& visit) {
  const bool overwrites = writesFirstOperand(instruction) && instruction.guard == kNone &&
                          instruction.opcode != Opcode::Wgmma;
  for (std::size_t i = overwrites ? 1 : 0; i < instruction.operands.size(); ++i) {
    forEachRegister(instruction.operands[i], visit);
  }
}

template <typename Visitor>
void forEachWritten(const Instruction& instruction, const Visitor& visit) {
  if (writesFirstOperand(instruction)) forEachRegister(instruction.operands[0], visit);
}

class Search {
 public:
  explicit Search(const Body& body) : body_(body), registers_(body.registers.size()) {}

  Candidates run() {
    const std::vector<Run> runs = straightRuns(body_);
    for (const std::uint32_t index : body_.signatureRegisters) {
      registers_[index] = {.outlivesRun = true, .hasOneValue = false};
    }
    for (const Run& run : runs) survey(run);
    for (const Run& run : runs) follow(run);
    return {std::move(products_), std::move(sums_)};
  }

 private:
  // Ordered by how much the assembler knows.
  enum class Origin : std::uint8_t { Computed, ConstantMemory, Literal };

  struct RegisterState {
    bool outlivesRun = false;  // Some run reads it before writing it.
    bool hasOneValue = true;   // One instruction writes it, and all that read it come later.
    Origin origin = Origin::Computed;
    std::uint32_t writtenAt = 0;
    Term term;
  };

  void survey(const Run& run) {
    const std::uint32_t start = time_;
    for (const std::uint32_t at : run) {
      const Instruction& instruction = body_.instructions[at];
      ++time_;
      forEachRead(instruction, [&](std::uint32_t index) {
        RegisterState& state = registers_[index];
        if (state.writtenAt <= start) state.outlivesRun = true;
        if (state.writtenAt == 0) state.hasOneValue = false;
      });
      forEachWritten(instruction, [&](std::uint32_t index) {
        RegisterState& state = registers_[index];
        if (state.writtenAt != 0) state.hasOneValue = false;
        state.origin = originOfResult(instruction);
        state.writtenAt = time_;
      });
    }
  }

  Origin originOfResult(const Instruction& instruction) const {
    if (instruction.opcode == Opcode::Mov) return originOf(instruction.operands[1]);
    if (instruction.opcode != Opcode::Ld || instruction.operands[1].kind != Kind::Address) {
      return Origin::Computed;
    }
    const Operand& base = instruction.operands[1].elements[0];
    const bool constant = (base.kind == Kind::Variable && base.index < body_.kernelParameters) ||
                          (base.kind == Kind::Symbol && hasModifier(instruction, "const"));
    return constant ? Origin::ConstantMemory : Origin::Computed;
  }

  Origin originOf(const Operand& operand) const {
    if (isLiteral(operand) || operand.kind == Kind::Integer) return Origin::Literal;
    const bool known = operand.kind == Kind::Register && registers_[operand.index].hasOneValue;
    return known ? registers_[operand.index].origin : Origin::Computed;
  }

  void follow(const Run& run) {
    std::vector<std::uint32_t> holders;
    runStart_ = time_;
    for (const std::uint32_t at : run) {
      const Instruction& instruction = body_.instructions[at];
      ++time_;
      Term result = passedOn(at);
      if (result.product == kNone && !acceptSum(at)) {
        forEachRead(instruction, [&](std::uint32_t index) { need(registers_[index].term); });
        result = acceptProduct(at);
      }
      forEachWritten(instruction, [&](std::uint32_t index) {
        registers_[index].term = result;
        registers_[index].writtenAt = time_;
        if (result.product != kNone) holders.push_back(index);
      });
    }
    for (const std::uint32_t index : holders) {
      RegisterState& state = registers_[index];
      if (state.hasOneValue && travels(state.term)) continue;
      if (state.outlivesRun) need(state.term);
      state.term = {};
    }
  }

  // Whether later runs may fuse a value that this run leaves in a register.
  bool travels(Term term) const {
    return term.product != kNone && products_[term.product].hasConstantFactor &&
           products_[term.product].time > runStart_;
  }

  void need(Term term) {
    if (term.product != kNone) products_[term.product].needed = true;
  }

  Term acceptProduct(std::uint32_t at) {
    const Instruction& instruction = body_.instructions[at];
    if (instruction.opcode != Opcode::Mul || instruction.guard != kNone) return {};
    const auto format = looseFormatOf(instruction);
    if (!format || format->saturates || !hasPlainOperands(instruction)) return {};
    const Origin a = originOf(instruction.operands[1]), b = originOf(instruction.operands[2]);
    // The assembler multiplies two literals itself, and rounds.
    if (std::min(a, b) == Origin::Literal) return {};
    products_.push_back({*format, {at}, time_, std::max(a, b) != Origin::Computed});
    return {sizeOf(products_) - 1};
  }

  Term passedOn(std::uint32_t at) {
    const Instruction& instruction = body_.instructions[at];
    const bool negates = instruction.opcode == Opcode::Neg;
    if ((!negates && instruction.opcode != Opcode::Mov) || instruction.guard != kNone) return {};
    if (!std::ranges::all_of(instruction.operands, isPlainRegister)) return {};
    const Term term = registers_[instruction.operands[1].index].term;
    if (term.product == kNone) return {};
    Product& product = products_[term.product];
    if (negates) {
      const auto format = looseFormatOf(instruction);
      if (!format || format->type != product.format.type || format->type == Type::BF16x2 ||
          (format->flushes && !product.format.flushes)) {
        return {};
      }
    }
    product.instructions.push_back(at);
    return {term.product, term.negated != negates};
  }

  bool acceptSum(std::uint32_t at) {
    const Instruction& instruction = body_.instructions[at];
    if (instruction.opcode != Opcode::Add && instruction.opcode != Opcode::Sub) return false;
    const auto format = looseFormatOf(instruction);
    if (!format || !hasPlainOperands(instruction)) return false;
    if (instruction.guard != kNone) need(registers_[instruction.operands[0].index].term);
    const Sum sum{
        at, {termOf(instruction.operands[1], *format), termOf(instruction.operands[2], *format)}};
    if (sum.terms[0].product == sum.terms[1].product) {
      need(sum.terms[0]);
    } else {
      sums_.push_back(sum);
    }
    return true;
  }

  Term termOf(const Operand& operand, Format format) {
    Term term = isLiteral(operand) ? Term{} : registers_[operand.index].term;
    if (term.product == kNone) return term;
    Product& product = products_[term.product];
    ++product.sums;
    term.factorsChanged = product.time <= runStart_;
    if (product.format.type != format.type || product.format.flushes != format.flushes) need(term);
    forEachRead(body_.instructions[product.instructions.front()], [&](std::uint32_t factor) {
      if (registers_[factor].writtenAt >= product.time) term.factorsChanged = true;
    });
    return term;
  }

  const Body& body_;
  std::vector<RegisterState> registers_;
  std::vector<Product> products_;
  std::vector<Sum> sums_;
  std::uint32_t time_ = 0, runStart_ = 0;
};

}  // namespace

Candidates findCandidates(const Body& body) { return Search(body).run(); }

}  // namespace ocelot::ptx::fusion
