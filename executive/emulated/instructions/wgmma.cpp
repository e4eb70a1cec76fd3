#include <algorithm>
#include <memory>

#include "executive/emulated/instructions/warpgroup_products.h"
#include "executive/emulated/lowering/function_lowering.h"
#include "executive/emulated/lowering/registry.h"
#include "ptx/branches.h"

namespace ocelot::emulated {
namespace {

using enum Type;

// Follows every path from a product to the wait that covers it. If something on the way uses its
// accumulators, NVIDIA's assembler adds a wait of its own, so the result must be there already.
class EarlyUseFinder {
 public:
  EarlyUseFinder(const ptx::Body& body, std::uint32_t product)
      : body_(body),
        isAccumulator_(body.registers.size()),
        fewestCommits_(body.instructions.size(), kUnreached) {
    for (const Operand& element : body.instructions[product].operands[0].elements) {
      if (element.kind == Operand::Kind::Register) isAccumulator_[element.index] = true;
    }
    reach(product + 1, 0);
  }

  bool find() {
    while (!work_.empty()) {
      const std::uint32_t index = work_.back();
      work_.pop_back();
      const ptx::Instruction& instruction = body_.instructions[index];
      const std::size_t chained = instruction.opcode == Opcode::Wgmma ? 1 : 0;
      for (std::size_t i = chained; i < instruction.operands.size(); ++i) {
        if (namesAccumulator(instruction.operands[i])) return true;
      }
      follow(instruction, index);
    }
    return false;
  }

 private:
  static constexpr std::uint32_t kUnreached = ~std::uint32_t{0};

  bool namesAccumulator(const Operand& operand) const {
    if (operand.kind == Operand::Kind::Register) return isAccumulator_[operand.index];
    return std::ranges::any_of(operand.elements,
                               [this](const Operand& part) { return namesAccumulator(part); });
  }

  void reach(std::uint32_t index, std::uint32_t commits) {
    if (index >= fewestCommits_.size() || commits >= fewestCommits_[index]) return;
    fewestCommits_[index] = commits;
    work_.push_back(index);
  }

  void follow(const ptx::Instruction& instruction, std::uint32_t index) {
    const std::uint32_t commits = fewestCommits_[index];
    for (const std::uint32_t target : jumpTargets(body_, instruction)) reach(target, commits);
    if (instruction.guard != ptx::Instruction::kNone) return reach(index + 1, commits);
    const Opcode opcode = instruction.opcode;
    const auto is = [&](std::string_view operation) {
      return opcode == Opcode::Wgmma && hasModifier(instruction, operation);
    };
    const bool covers =
        is("wait_group") && !instruction.operands.empty() && commits > instruction.operands[0].bits;
    if (!leaves(instruction) && !covers) reach(index + 1, commits + (is("commit_group") ? 1 : 0));
  }

  const ptx::Body& body_;
  std::vector<bool> isAccumulator_;
  std::vector<std::uint32_t> fewestCommits_;  // Since the product, before each instruction.
  std::vector<std::uint32_t> work_;
};

matrix::Product takeProduct(Lowerer& in) {
  const matrix::Shape shape = takeShape(in);
  matrix::Product product{.columnBlocks = shape.n / matrix::kLines, .sparse = in.take("sp")};
  takeProductTypes(in, product);
  product.chunks = chunksOf(shape, product.a);
  const bool isBits = product.a == B1;
  if (product.chunks != (product.sparse ? 4 : 2) || product.a == F64 ||
      ptx::bitsOf(product.a) == 4 || (isBits && product.sparse)) {
    refuseShape(in, shape, product.a);
  }
  if (product.exclusiveOr) in.refuse("an sm_90a device does not have it with .xor");
  return product;
}

// Whether an immediate is `set` rather than `clear`.
bool takeFlag(Lowerer& in, std::size_t index, std::int32_t clear, std::int32_t set) {
  const auto value = static_cast<std::int32_t>(in.immediate(index));
  if (value != clear && value != set) {
    in.refuse("its scales must be 1 or -1, and its transpositions 0 or 1");
  }
  return value == set;
}

// Gives the sources that follow the accumulators, and fills in the rest of the form.
Values takeOperands(Lowerer& in, WarpgroupForm& form) {
  matrix::Product& product = form.product;
  std::size_t next = product.sparse ? 5 : 3;
  Values sources{in.source(2, B64), in.source(next++, Pred)};
  form.aInRegisters = in.operand(1).kind == Operand::Kind::Vector;
  appendAll(sources, form.aInRegisters ? fragmentSources(in, 1, product.a, product.aRegisters())
                                       : Values{in.source(1, B64)});
  if (product.sparse) {
    sources.push_back(in.source(3, B32));
    takeSelector(in, 4, product);
  }
  if (product.d != S32) {
    product.negates = takeFlag(in, next, 1, -1) != takeFlag(in, next + 1, 1, -1);
    next += 2;
  }
  if (ptx::bitsOf(product.a) == 16) {
    form.transposesA = !form.aInRegisters && takeFlag(in, next++, 0, 1);
    form.transposesB = takeFlag(in, next, 0, 1);
  }
  return sources;
}

void lowerProduct(Lowerer& in) {
  const auto form = std::make_shared<WarpgroupForm>(WarpgroupForm{takeProduct(in)});
  const Type type = form->product.d;
  Values sources = fragmentSources(in, 0, type, form->accumulators());
  appendAll(sources, takeOperands(in, *form));
  form->multiply = multiplierFor(form->product);
  if (!in.function().isKernel() ||
      EarlyUseFinder(in.function().body(), in.origin().index()).find()) {
    acrossWarp(in, {}, {}, completeProducts);
    return acrossWarp(in, fragmentResults(in, 0, type, form->accumulators()), std::move(sources),
                      [form](Lanes& lanes) { multiplyNow(*form, lanes); });
  }
  for (unsigned i = 0; i < form->accumulators(); ++i) {
    sources[i] = in.inPlace(in.operand(0).elements[i], B32);
  }
  acrossWarp(in, {}, std::move(sources), [form](Lanes& lanes) { multiplyLater(*form, lanes); });
}

void lowerWgmma(Lowerer& in) {
  enum Operation : std::uint8_t { Multiplication, Commit, Wait, Fence };
  const unsigned operation = in.requireOneOf({"mma_async", "commit_group", "wait_group", "fence"});
  takeSyncAligned(in);
  switch (operation) {
    case Multiplication: return lowerProduct(in);
    case Commit: return acrossWarp(in, {}, {}, commitProducts);
    case Wait:
      return in.waitUntil({}, [allowed = in.immediate(0)](Lanes& lanes) {
        return tryWaitForProducts(lanes, allowed) ? kAllLanes : 0;
      });
    default: return;  // Registers are read in order, so a fence has nothing to do.
  }
}

}  // namespace

void registerWgmma(Registry& registry) { registry.add(Opcode::Wgmma, lowerWgmma); }

}  // namespace ocelot::emulated
