// A thin, expression-like face over LLVM's C builder.
#pragma once

#include <llvm-c/Core.h>

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

namespace ocelot::jit {

class Builder;
using Type = LLVMTypeRef;
using Label = LLVMBasicBlockRef;

// An integer, a pointer, or a vector of integers. Where a scalar or a literal meets a vector, it
// stands for every lane. Adding to a pointer counts bytes.
class Ir {
 public:
  Ir() = default;
  Ir(Builder& builder, LLVMValueRef value) : builder_(&builder), value_(value) {}

  explicit operator bool() const { return value_ != nullptr; }
  LLVMValueRef get() const { return value_; }
  Type type() const { return LLVMTypeOf(value_); }
  unsigned lanes() const;  // 1 for a scalar.
  unsigned bits() const;   // Of an element.
  bool isConstant() const { return LLVMIsConstant(value_) != 0; }

  Ir like(std::int64_t literal) const;
  Ir apply(LLVMOpcode operation, Ir other) const;
  Ir compare(LLVMIntPredicate relation, Ir other) const;
  Ir compare(LLVMIntPredicate relation, std::int64_t literal) const {
    return compare(relation, like(literal));
  }
  Ir isZero() const { return compare(LLVMIntEQ, 0); }
  Ir isSet() const { return compare(LLVMIntNE, 0); }
  Ir isNegative() const { return compare(LLVMIntSLT, 0); }
  Ir choose(Ir ifTrue, Ir ifFalse) const;
  // Of unsigned numbers.
  Ir atLeast(Ir other) const;
  Ir atMost(Ir other) const;

  Ir resized(unsigned bits, bool isSigned = false) const;
  Ir as(Type type) const;
  Ir splat(unsigned lanes) const;
  Ir element(Ir index) const;
  Ir element(unsigned index) const;
  Ir with(unsigned index, Ir element) const;
  // Picks from the lanes of this and then of `other`.
  Ir shuffled(Ir other, std::span<const unsigned> lanes) const;
  Ir joined(Ir other) const;

  Ir lowestBit() const;
  Ir highestBit() const;
  Ir bitCount() const;
  // A word with a bit for each negative lane.
  Ir signBits() const;

  Ir load(Type type, unsigned alignment = 1) const;
  // Stores that are `ordered` are not moved past each other.
  void store(Ir value, unsigned alignment = 1, bool ordered = false) const;

#define OCELOT_OPERATOR(symbol, operation)                               \
  Ir operator symbol(Ir other) const { return apply(operation, other); } \
  Ir operator symbol(std::int64_t literal) const { return apply(operation, like(literal)); }
  OCELOT_OPERATOR(+, LLVMAdd)
  OCELOT_OPERATOR(-, LLVMSub)
  OCELOT_OPERATOR(*, LLVMMul)
  OCELOT_OPERATOR(&, LLVMAnd)
  OCELOT_OPERATOR(|, LLVMOr)
  OCELOT_OPERATOR(^, LLVMXor)
  OCELOT_OPERATOR(<<, LLVMShl)
  OCELOT_OPERATOR(>>, LLVMLShr)
#undef OCELOT_OPERATOR
  Ir operator~() const { return *this ^ -1; }
  Ir operator-() const { return like(0) - *this; }

 private:
  Builder* builder_ = nullptr;
  LLVMValueRef value_ = nullptr;
};

// Builds one function, which takes a pointer and gives a word.
class Builder {
 public:
  Builder(LLVMModuleRef module, const char* name);
  ~Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  LLVMBuilderRef get() const { return builder_; }
  LLVMModuleRef module() const { return module_; }
  Ir wrap(LLVMValueRef value) { return {*this, value}; }
  Ir argument() { return wrap(LLVMGetParam(function_, 0)); }

  Type integer(unsigned bits, unsigned lanes = 1) const;
  Type pointer() const { return LLVMPointerTypeInContext(context_, 0); }
  Ir constant(unsigned bits, std::uint64_t value) {
    return wrap(LLVMConstInt(integer(bits), value, 0));
  }
  Ir word(std::uint32_t value) { return constant(32, value); }
  // The vector of `of(lane)`.
  template <class Of>
  Ir constants(unsigned bits, unsigned lanes, Of of) {
    std::vector<LLVMValueRef> elements;
    for (unsigned lane = 0; lane < lanes; ++lane)
      elements.push_back(constant(bits, of(lane)).get());
    return wrap(LLVMConstVector(elements.data(), lanes));
  }
  // Room on the stack.
  Ir variable(Type type);
  Ir intrinsic(std::string_view name, std::initializer_list<Type> overloads,
               std::span<const Ir> arguments);
  Ir intrinsic(std::string_view name, std::initializer_list<Type> overloads,
               std::initializer_list<Ir> arguments) {
    return intrinsic(name, overloads, std::span(arguments));
  }
  Ir call(Type result, Ir callee, std::initializer_list<Ir> arguments);
  // Elements of 32 or 64 bits at byte offsets, for the lanes in which `mask` is negative.
  Ir gather(unsigned bits, Ir base, Ir offsets, Ir mask);
  void prefetch(Ir place) {
    intrinsic("llvm.prefetch", {pointer()}, {place, word(0), word(3), word(1)});
  }

  Label label();
  Label here() const { return LLVMGetInsertBlock(builder_); }
  void moveTo(Label label) { LLVMPositionBuilderAtEnd(builder_, label); }
  void jump(Label target) { LLVMBuildBr(builder_, target); }
  void branch(Ir condition, Label ifTrue, Label ifFalse);
  // These go on in a new label if they do not jump. The second is for what seldom fails.
  void jumpIf(Ir condition, Label target);
  void require(Ir condition, Label otherwise);
  Ir merge(std::initializer_list<std::pair<Ir, Label>> ways);
  void give(Ir result) { LLVMBuildRet(builder_, result.get()); }

  template <class Then, class Otherwise>
  void either(Ir condition, Then then, Otherwise otherwise) {
    const Label second = label(), end = label();
    jumpIf(~condition, second);
    then();
    jump(end);
    moveTo(second);
    otherwise();
    jump(end);
    moveTo(end);
  }

  // Calls `body` with the number of each set bit of `bits`, which must have one.
  template <class Body>
  void forEachBit(Ir bits, Body body) {
    const Ir left = variable(bits.type());
    const Label top = label();
    left.store(bits);
    jump(top);
    moveTo(top);
    const Ir now = left.load(bits.type()), rest = now & (now - 1);
    body(now.lowestBit());
    left.store(rest);
    jumpIf(rest.isSet(), top);
  }

  // Calls `body` with each number below `end`, `unrolled` times in a trip.
  template <class Body>
  void forEachBelow(unsigned end, unsigned unrolled, Body body) {
    const Ir next = variable(integer(64));
    const Label top = label();
    next.store(constant(64, 0));
    jump(top);
    moveTo(top);
    const Ir first = next.load(integer(64));
    for (unsigned i = 0; i < unrolled; ++i) body(first + i);
    next.store(first + unrolled);
    jumpIf((first + unrolled).compare(LLVMIntNE, end), top);
  }

 private:
  LLVMModuleRef module_;
  LLVMContextRef context_;
  LLVMBuilderRef builder_;
  LLVMValueRef function_;
  Label variables_;
};

}  // namespace ocelot::jit
