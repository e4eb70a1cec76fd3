// Chooses each instruction's rule.
#include <algorithm>
#include <atomic>
#include <bit>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <unordered_map>
#include <utility>

#include "trace/init_checker/program.h"

namespace ocelot::trace::init {
namespace {

using Kind = ListedOperand::Kind;
using Names = std::initializer_list<std::string_view>;

// A longer parameter is followed only this far.
constexpr std::uint64_t kMostParameterBytes = 4096;

struct Type {
  unsigned bits = 64;
  bool isInteger = false, isSigned = false, isPair = false;
};

std::optional<Type> typeNamed(std::string_view name) {
  if (name == "pred") return Type{1, true};
  const bool isPair = name.ends_with("x2");
  if (name.starts_with("e4m3") || name.starts_with("e5m2"))
    return Type{isPair ? 16U : 8U, false, false, isPair};
  const std::size_t digits = name.find_first_of("0123456789");
  const std::string_view stem = name.substr(0, digits);
  const bool isInteger = stem == "b" || stem == "u" || stem == "s";
  if (digits == name.npos || (!isInteger && stem != "f" && stem != "bf" && stem != "tf"))
    return std::nullopt;
  unsigned bits = 0;
  std::from_chars(name.data() + digits, name.data() + name.size(), bits);
  return Type{isPair ? 2 * bits : bits, isInteger, stem == "s", isPair};
}

class Translator {
 public:
  explicit Translator(Program& program) : program_(program), listing_(program.listing) {
    for (const ListedRegister& declared : listing_.registers)
      program.cellBits.push_back(static_cast<std::uint8_t>(std::min(declared.bits, 64U)));
    carry_ = addCells(1);
  }

  void run() {
    if (!listing_.isKernel) {
      for (const ListedOperand& formal : listing_.parameters)
        program_.parameters.push_back(parcelOf(formal));
      for (const ListedOperand& formal : listing_.results)
        program_.results.push_back(parcelOf(formal));
    }
    program_.usesFrame =
        std::ranges::count(listing_.variables, MemorySpace::Local, &ListedVariable::space) != 0;
    program_.steps.reserve(listing_.instructions.size());
    for (const ListedInstruction& instruction : listing_.instructions) {
      in_ = &instruction;
      step_ = &program_.steps.emplace_back();
      readTypes();
      if (!control() && !memory() && !collective()) lanewise();
      if (!instruction.guard) continue;
      step_->guard = sourceOf(*instruction.guard);
      if (step_->rule != Rule::Branch) probe(step_->guard);
    }
  }

 private:
  bool is(Names opcodes) const { return std::ranges::count(opcodes, in_->opcode) != 0; }
  bool hasAny(Names modifiers) const {
    return std::ranges::any_of(modifiers, [this](auto name) { return in_->has(name); });
  }
  std::uint8_t which(Names modifiers) const {
    const auto found = std::ranges::find_if(modifiers, [&](auto name) { return in_->has(name); });
    return static_cast<std::uint8_t>(found - modifiers.begin());
  }
  template <class Mode = std::uint8_t>
  void become(Rule rule, Mode mode = {}) {
    step_->rule = rule;
    step_->mode = static_cast<std::uint8_t>(mode);
  }
  // Probes are placed before a malformed instruction is refused.
  const ListedOperand& operand(std::size_t index) const {
    static const ListedOperand kMissing;
    return index < in_->operands.size() ? in_->operands[index] : kMissing;
  }

  void readTypes() {
    bool first = true;
    type_ = resultType_ = {};
    for (const std::string_view modifier : in_->modifiers) {
      const std::optional<Type> type = typeNamed(modifier);
      if (!type) continue;
      type_ = *type;
      if (std::exchange(first, false)) resultType_ = *type;
    }
    step_->bits = static_cast<std::uint8_t>(type_.bits);
    step_->isSigned = type_.isSigned;
    step_->resultBits = static_cast<std::uint8_t>(resultType_.bits);
    step_->resultSigned = resultType_.isSigned;
  }

  Cell addCells(std::size_t count) {
    program_.cellBits.resize(program_.cellBits.size() + count, 64);
    return static_cast<Cell>(program_.cellBits.size() - count);
  }
  std::size_t cellCountOf(std::uint32_t variable) const {
    return (std::min(listing_.variables[variable].size, kMostParameterBytes) + 7) / 8;
  }
  Cell cellsOfVariable(std::uint32_t variable) {
    const auto [entry, isNew] = variables_.try_emplace(variable);
    return isNew ? entry->second = addCells(cellCountOf(variable)) : entry->second;
  }
  bool isCallParameter(const ListedOperand& given) const {
    return given.kind == Kind::Variable &&
           listing_.variables[given.index].space == MemorySpace::Parameter &&
           !(listing_.isKernel && given.index < listing_.parameters.size());
  }

  static Source sourceOf(const ListedOperand& given) {
    if (given.kind != Kind::Register) return {.literal = given.value};
    return {.cell = given.index, .negated = given.negated};
  }
  void flatten(const ListedOperand& given, std::vector<Source>& sources) {
    if (isCallParameter(given)) program_.usesFrame = true;
    for (const ListedOperand& element : given.elements) flatten(element, sources);
    if (!given.elements.empty()) return;
    sources.push_back(sourceOf(given));
    if (given.kind != Kind::Register || listing_.registers[given.index].bits <= 64) return;
    const auto [entry, isNew] = highHalves_.try_emplace(given.index);
    if (isNew) entry->second = addCells(1);
    sources.push_back({.cell = entry->second});
  }
  Parcel cellsOf(const ListedOperand& given) {
    std::vector<Source> sources;
    flatten(given, sources);
    Parcel cells;
    for (const Source& source : sources) cells.push_back(source.cell);
    return cells;
  }
  Parcel parcelOf(const ListedOperand& given) {
    if (!isCallParameter(given)) return cellsOf(given);
    Parcel cells(cellCountOf(given.index));
    std::ranges::generate(cells,
                          [next = cellsOfVariable(given.index)]() mutable { return next++; });
    return cells;
  }
  void takeResults() {
    if (!in_->writes.empty()) step_->results = cellsOf(operand(0));
  }
  void takeSources(std::size_t first, std::size_t end = ~std::size_t{0}) {
    for (std::size_t i = first; i < std::min(end, in_->operands.size()); ++i)
      flatten(operand(i), step_->sources);
  }

  void probe(Source& source) {
    if (source.cell >= listing_.registers.size()) return;
    source.view = static_cast<std::uint8_t>(step_->probed.size());
    step_->probed.push_back(source.cell);
  }
  // The rule takes `count` sources, and needs the values of some.
  void needs(Rule rule, std::size_t count, std::initializer_list<unsigned> values) {
    step_->rule = rule;
    step_->sources.resize(std::max(count, step_->sources.size()));
    for (const unsigned index : values) probe(step_->sources[index]);
  }

  bool control() {
    if (is({"bra"})) {
      become(Rule::Branch);
    } else if (is({"brx", "bar", "barrier", "trap", "exit"})) {
      become(Rule::Decide);
      takeResults();
      for (const Cell cell : in_->reads) step_->sources.push_back({cell});
    } else if (is({"ret"})) {
      become(listing_.isKernel ? Rule::Decide : Rule::Return);
    } else if (is({"call"})) {
      const std::string_view name = operand(1).name;
      become(Rule::Call, name == "vprintf"                    ? Callee::Printf
                         : name == "malloc" || name == "free" ? Callee::Heap
                                                              : Callee::Other);
      takeSources(1, 2);
      for (const ListedOperand& given : operand(0).elements)
        step_->returned.push_back(parcelOf(given));
      for (const ListedOperand& given : operand(2).elements)
        step_->arguments.push_back(parcelOf(given));
    } else {
      return false;
    }
    return true;
  }

  bool parameterAccess(const ListedOperand& address) {
    const ListedOperand& base = address.elements[0];
    const bool isNamed = base.kind == Kind::Variable &&
                         listing_.variables[base.index].space == MemorySpace::Parameter;
    if (!is({"ld", "st"}) || !isNamed) return false;
    if (is({"st"})) takeSources(1, 2);
    const std::uint64_t bytes =
        std::min(type_.bits, 64U) / 8 * (step_->results.size() + step_->sources.size());
    const std::uint64_t room = cellCountOf(base.index) * 8;
    if (!isCallParameter(base) || address.value >= room || bytes > room - address.value) {
      become(Rule::Define);
      step_->sources.clear();
      return true;
    }
    become(is({"ld"}) ? Rule::LoadParameter : Rule::StoreParameter);
    step_->parameter = cellsOfVariable(base.index);
    step_->offset = static_cast<std::uint32_t>(address.value);
    return true;
  }

  bool memory() {
    const auto address = std::ranges::find(in_->operands, Kind::Address, &ListedOperand::kind);
    if (address == in_->operands.end() || is({"tex", "tld4", "txq", "suld", "suq"})) return false;
    takeResults();
    if (is({"prefetch", "prefetchu", "applypriority", "discard", "createpolicy"})) {
      become(Rule::Define);
      return true;
    }
    if (parameterAccess(*address)) return true;
    for (const ListedOperand& given : in_->operands) {
      if (given.kind != Kind::Address) continue;
      for (const Cell cell : cellsOf(given)) {
        if (cell != kNoCell) step_->addresses.push_back(cell);
      }
    }
    const auto next = static_cast<std::size_t>(address - in_->operands.begin()) + 1;
    become(Rule::OtherAccess);
    if (is({"cp"}) && !hasAny({"reduce", "mbarrier", "tensor"})) become(Rule::Copy);
    if (in_->has("async")) return true;
    if (is({"ld", "ldu"}) && !hasAny({"const", "param"})) become(Rule::Load);
    if (is({"st"})) become(Rule::Store);
    if (is({"atom", "red"})) become(Rule::Atomic, which({"exch", "and", "cas"}));
    if (is({"st", "atom", "red"})) takeSources(next, next + (in_->has("cas") ? 2 : 1));
    return true;
  }

  bool collective() {
    if (!is({"shfl", "vote", "match", "redux"})) return false;
    takeResults();
    const bool hasMask = in_->has("sync") && !in_->operands.empty();
    takeSources(1, in_->operands.size() - (hasMask ? 1 : 0));
    if (is({"shfl"})) {
      step_->mode = which({"up", "down", "bfly"});
      needs(Rule::Shuffle, 3, {1, 2});
    } else if (is({"vote"})) {
      step_->mode = which({"all", "any", "uni"});
      needs(Rule::Vote, 1, {0});
    } else if (is({"match"}) && in_->has("any")) {
      become(Rule::Vote, Poll::Match);
      needs(Rule::Vote, 1, {});
    } else {
      needs(Rule::Gather, 1, {});
    }
    if (hasMask) step_->members = sourceOf(in_->operands.back());
    probe(step_->members);
    return true;
  }

  void lanewise() {
    takeResults();
    if (step_->results.empty()) return;
    // One undefined element spoils only a row or a column of a product, which is often dropped.
    if (is({"mma", "wmma", "wgmma", "movmatrix", "elect"})) return become(Rule::Define);
    takeSources(1);
    become(Rule::Smear);
    if (is({"mov", "cvta"})) return become(Rule::Repack);
    if (is({"selp"})) return needs(Rule::Select, 3, {2});
    if (is({"cvt"})) return conversion();
    if (type_.isPair && type_.bits == 32 && !is({"setp"})) return become(Rule::Halves);
    if (type_.isInteger && !logic() && !bitField()) arithmetic();
  }

  void conversion() {
    if (type_.isInteger && resultType_.isInteger && !hasAny({"sat", "pack"})) {
      needs(Rule::Resize, 1, {});
    } else if (resultType_.isPair && step_->sources.size() == 2) {
      become(Rule::Narrow);
    }
  }

  bool logic() {
    if (!is({"and", "or", "xor", "not", "lop3"}) || step_->results.size() != 1) return false;
    step_->mode = is({"and"})   ? kFirst & kSecond
                  : is({"or"})  ? kFirst | kSecond
                  : is({"xor"}) ? kFirst ^ kSecond
                  : is({"not"}) ? kFirst ^ 0xff
                                : static_cast<std::uint8_t>(operand(4).value);
    needs(Rule::Logic, 3, {});
    // Only another register's value can hide undefined bits.
    if (in_->reads.size() > 1 && !is({"xor"})) needs(Rule::Logic, 3, {0, 1, 2});
    return true;
  }

  bool bitField() {
    if (is({"shl", "shr"})) {
      needs(is({"shl"}) ? Rule::ShiftLeft : Rule::ShiftRight, 2, {1});
    } else if (is({"shf"})) {
      step_->mode = which({"wrap"});
      needs(in_->has("l") ? Rule::FunnelLeft : Rule::FunnelRight, 3, {2});
    } else if (is({"prmt"}) && in_->modifiers.size() == 1) {
      needs(Rule::Permute, 3, {2});
    } else if (is({"bfe"})) {
      needs(Rule::Extract, 3, {1, 2});
    } else if (is({"bfi"})) {
      needs(Rule::Insert, 4, {2, 3});
    } else {
      return false;
    }
    return true;
  }

  void arithmetic() {
    if (is({"addc", "subc", "madc"})) step_->sources.push_back({carry_});
    if (in_->has("cc")) step_->results.push_back(carry_);
    if (hasAny({"cc", "sat", "hi"}) && !is({"setp"})) return;
    if (is({"add", "sub", "neg"})) return become(Rule::Carry);
    if (is({"setp"})) {
      step_->mode =
          static_cast<std::uint8_t>(hasAny({"eq", "ne"})               ? Comparison::Equality
                                    : hasAny({"lt", "ge", "lo", "hs"}) ? Comparison::Less
                                                                       : Comparison::Greater);
      return needs(Rule::Compare, 3, {0, 1});
    }
    if (!is({"mul", "mad"})) return;
    if (in_->has("wide")) step_->resultBits = static_cast<std::uint8_t>(2 * type_.bits);
    needs(Rule::Product, 3, {});
    Source& factor = step_->sources[1];
    if (factor.cell != kNoCell) return needs(Rule::Product, 3, {0, 1});
    // The compiler also packs bytes this way.
    if (is({"mul"}) && std::has_single_bit(factor.literal)) {
      factor.literal = std::countr_zero(factor.literal);
      step_->rule = Rule::ShiftLeft;
    }
  }

  Program& program_;
  const FunctionListing& listing_;
  std::unordered_map<std::uint32_t, Cell> highHalves_, variables_;
  Cell carry_;
  const ListedInstruction* in_ = nullptr;
  Step* step_ = nullptr;
  Type type_, resultType_;
};

}  // namespace

void translate(Program& program) { Translator(program).run(); }

Program::Program(const FunctionListing& function) : listing(function) {
  static std::atomic<std::uint64_t> count = 0;
  id = ++count;
  translate(*this);
  prune(*this);
}

}  // namespace ocelot::trace::init
