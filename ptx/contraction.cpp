#include "ptx/contraction.h"

#include <fmt/core.h>

#include <algorithm>

#include "ptx/fusion/products.h"
#include "ptx/syntax/vocabulary.h"

namespace ocelot::ptx {
namespace {

using namespace fusion;
using Kind = Operand::Kind;
constexpr std::uint32_t kNone = Instruction::kNone;

Operand withSign(Operand operand, bool negated) {
  if (negated && isLiteral(operand)) {
    operand.bits ^= std::uint64_t{1} << (operand.kind == Kind::Single ? 31 : 63);
  } else {
    operand.negated = negated;
  }
  return operand;
}

// Of two products a sum takes the one with fewer uses, or else the first; the other gets rounded.
void choose(Sum& sum, std::vector<Product>& products, std::uint32_t mostUses) {
  if (sum.fused) return;
  const auto usesOf = [&](const Term& term) {
    const bool free = term.product != kNone && !products[term.product].needed;
    return free ? products[term.product].sums : kNone;
  };
  const std::size_t side = usesOf(sum.terms[1]) < usesOf(sum.terms[0]) ? 1 : 0;
  const Term &taken = sum.terms[side], &other = sum.terms[1 - side];
  if (usesOf(taken) > mostUses) return;
  sum.fused = side;
  products[taken.product].fused = true;
  products[taken.product].needsCopies |= taken.factorsChanged;
  if (other.product != kNone) products[other.product].needed = true;
}

class Rewriter {
 public:
  explicit Rewriter(Body& body) : body_(body), dropped_(body.instructions.size()) {}

  void prepare(const Product& product) {
    if (product.needsCopies) copyFactors(product);
    if (product.needed) return;
    for (const std::uint32_t at : product.instructions) dropped_[at] = true;
  }

  void fuse(const Sum& sum, const Product& product) {
    Instruction& instruction = body_.instructions[sum.instruction];
    const std::vector<Operand>& factors = body_.instructions[product.instructions.front()].operands;
    const std::size_t side = *sum.fused;
    const bool subtracts = instruction.opcode == Opcode::Sub;
    instruction.operands = {
        instruction.operands[0],
        withSign(factors[1], sum.terms[side].negated != (subtracts && side == 1)), factors[2],
        withSign(instruction.operands[2 - side], subtracts && side == 0)};
    instruction.opcode = Opcode::Fma;
    instruction.modifiers.insert(instruction.modifiers.begin(),
                                 *syntax::modifierOf(Opcode::Fma, "rn"));
  }

  void finish() {
    std::ranges::stable_sort(copies_, {}, &Copy::before);
    std::vector<Instruction> kept;
    std::vector<std::uint32_t> movedTo;
    auto copy = copies_.begin();
    for (std::uint32_t at = 0; at < body_.instructions.size(); ++at) {
      movedTo.push_back(sizeOf(kept));
      for (; copy != copies_.end() && copy->before == at; ++copy) kept.push_back(copy->instruction);
      if (!dropped_[at]) kept.push_back(std::move(body_.instructions[at]));
    }
    movedTo.push_back(sizeOf(kept));
    for (Label& label : body_.labels) label.instruction = movedTo[label.instruction];
    body_.instructions = std::move(kept);
  }

 private:
  struct Copy {
    std::uint32_t before;
    Instruction instruction;
  };

  void copyFactors(const Product& product) {
    const std::uint32_t at = product.instructions.front();
    Instruction& multiply = body_.instructions[at];
    const Modifier& bits =
        *syntax::modifierOf(Opcode::Mov, fmt::format("b{}", bitsOf(product.format.type)));
    for (Operand* factor : {&multiply.operands[1], &multiply.operands[2]}) {
      if (isLiteral(*factor)) continue;
      const Operand copy{.kind = Kind::Register, .index = sizeOf(body_.registers)};
      body_.registers.push_back({fmt::format("%factor{}", copies_.size()), *bits.type});
      copies_.push_back({at,
                         {.opcode = Opcode::Mov,
                          .modifiers = {bits},
                          .operands = {copy, *factor},
                          .position = multiply.position,
                          .line = multiply.line}});
      *factor = copy;
    }
  }

  Body& body_;
  std::vector<bool> dropped_;
  std::vector<Copy> copies_;
};

}  // namespace

void contract(Body& body) {
  auto [products, sums] = findCandidates(body);
  if (sums.empty()) return;
  // Products with a single use choose first.
  for (const std::uint32_t mostUses : {1U, kNone - 1}) {
    for (Sum& sum : sums) choose(sum, products, mostUses);
  }
  Rewriter rewriter(body);
  for (const Product& product : products) {
    if (product.fused) rewriter.prepare(product);
  }
  for (const Sum& sum : sums) {
    if (sum.fused) rewriter.fuse(sum, products[sum.terms[*sum.fused].product]);
  }
  rewriter.finish();
}

}  // namespace ocelot::ptx
