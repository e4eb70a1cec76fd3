#include "executive/llvm/codegen/ir.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace ocelot::jit {
namespace {

bool isVector(Type type) { return LLVMGetTypeKind(type) == LLVMVectorTypeKind; }
bool isPointer(Type type) { return LLVMGetTypeKind(type) == LLVMPointerTypeKind; }

std::vector<LLVMValueRef> valuesOf(std::span<const Ir> arguments) {
  std::vector<LLVMValueRef> values;
  for (const Ir argument : arguments) values.push_back(argument.get());
  return values;
}

}  // namespace

unsigned Ir::lanes() const { return isVector(type()) ? LLVMGetVectorSize(type()) : 1; }

unsigned Ir::bits() const {
  if (isPointer(type())) return 64;
  return LLVMGetIntTypeWidth(isVector(type()) ? LLVMGetElementType(type()) : type());
}

Ir Ir::like(std::int64_t literal) const {
  return builder_->wrap(LLVMConstInt(builder_->integer(bits()), literal, 1)).splat(lanes());
}

Ir Ir::apply(LLVMOpcode operation, Ir other) const {
  if (isPointer(type())) {
    LLVMValueRef offset = other.resized(64).get();
    return builder_->wrap(
        LLVMBuildGEP2(builder_->get(), builder_->integer(8), value_, &offset, 1, ""));
  }
  const unsigned count = std::max(lanes(), other.lanes());
  return builder_->wrap(
      LLVMBuildBinOp(builder_->get(), operation, splat(count).get(), other.splat(count).get(), ""));
}

Ir Ir::compare(LLVMIntPredicate relation, Ir other) const {
  const unsigned count = std::max(lanes(), other.lanes());
  return builder_->wrap(
      LLVMBuildICmp(builder_->get(), relation, splat(count).get(), other.splat(count).get(), ""));
}

Ir Ir::choose(Ir ifTrue, Ir ifFalse) const {
  const unsigned count = std::max({lanes(), ifTrue.lanes(), ifFalse.lanes()});
  return builder_->wrap(LLVMBuildSelect(builder_->get(), value_, ifTrue.splat(count).get(),
                                        ifFalse.splat(count).get(), ""));
}

Ir Ir::atLeast(Ir other) const {
  return builder_->intrinsic("llvm.umax", {type()}, {*this, other});
}

Ir Ir::atMost(Ir other) const { return builder_->intrinsic("llvm.umin", {type()}, {*this, other}); }

Ir Ir::resized(unsigned bits, bool isSigned) const {
  return builder_->wrap(
      LLVMBuildIntCast2(builder_->get(), value_, builder_->integer(bits, lanes()), isSigned, ""));
}

Ir Ir::as(Type type) const {
  return builder_->wrap(LLVMBuildBitCast(builder_->get(), value_, type, ""));
}

Ir Ir::splat(unsigned count) const {
  if (lanes() == count) return *this;
  const Ir first = builder_->wrap(LLVMGetPoison(LLVMVectorType(type(), count))).with(0, *this);
  return first.shuffled(first, std::vector<unsigned>(count));
}

Ir Ir::element(Ir index) const {
  return builder_->wrap(LLVMBuildExtractElement(builder_->get(), value_, index.get(), ""));
}

Ir Ir::element(unsigned index) const { return element(builder_->word(index)); }

Ir Ir::with(unsigned index, Ir element) const {
  return builder_->wrap(LLVMBuildInsertElement(builder_->get(), value_, element.get(),
                                               builder_->word(index).get(), ""));
}

Ir Ir::shuffled(Ir other, std::span<const unsigned> picks) const {
  const Ir mask = builder_->constants(32, picks.size(), [&](unsigned lane) { return picks[lane]; });
  return builder_->wrap(
      LLVMBuildShuffleVector(builder_->get(), value_, other.get(), mask.get(), ""));
}

Ir Ir::joined(Ir other) const {
  std::vector<unsigned> picks(std::size_t{2} * lanes());
  std::iota(picks.begin(), picks.end(), 0);
  return shuffled(other, picks);
}

Ir Ir::lowestBit() const {
  return builder_->intrinsic("llvm.cttz", {type()}, {*this, builder_->constant(1, 1)});
}

Ir Ir::highestBit() const {
  return builder_->intrinsic("llvm.ctlz", {type()}, {*this, builder_->constant(1, 1)}) ^
         (bits() - 1);
}

Ir Ir::bitCount() const { return builder_->intrinsic("llvm.ctpop", {type()}, {*this}); }

Ir Ir::signBits() const { return isNegative().as(builder_->integer(lanes())).resized(32); }

Ir Ir::load(Type type, unsigned alignment) const {
  LLVMValueRef loaded = LLVMBuildLoad2(builder_->get(), type, value_, "");
  LLVMSetAlignment(loaded, alignment);
  return builder_->wrap(loaded);
}

void Ir::store(Ir value, unsigned alignment, bool ordered) const {
  LLVMValueRef stored = LLVMBuildStore(builder_->get(), value.get(), value_);
  LLVMSetAlignment(stored, alignment);
  LLVMSetVolatile(stored, ordered);
}

Builder::Builder(LLVMModuleRef module, const char* name)
    : module_(module),
      context_(LLVMGetModuleContext(module)),
      builder_(LLVMCreateBuilderInContext(context_)) {
  Type parameter = pointer();
  function_ = LLVMAddFunction(module, name, LLVMFunctionType(integer(32), &parameter, 1, 0));
  const std::string_view noThrow = "nounwind";
  LLVMAddAttributeAtIndex(
      function_, LLVMAttributeFunctionIndex,
      LLVMCreateEnumAttribute(context_,
                              LLVMGetEnumAttributeKindForName(noThrow.data(), noThrow.size()), 0));
  variables_ = label();
  const Label start = label();
  moveTo(variables_);
  jump(start);
  moveTo(start);
}

Builder::~Builder() { LLVMDisposeBuilder(builder_); }

Type Builder::integer(unsigned bits, unsigned lanes) const {
  Type element = LLVMIntTypeInContext(context_, bits);
  return lanes == 1 ? element : LLVMVectorType(element, lanes);
}

Ir Builder::variable(Type type) {
  const Label resume = here();
  LLVMPositionBuilderBefore(builder_, LLVMGetBasicBlockTerminator(variables_));
  const Ir room = wrap(LLVMBuildAlloca(builder_, type, ""));
  moveTo(resume);
  return room;
}

Ir Builder::intrinsic(std::string_view name, std::initializer_list<Type> overloads,
                      std::span<const Ir> arguments) {
  std::vector<Type> types(overloads);
  LLVMValueRef callee = LLVMGetIntrinsicDeclaration(
      module_, LLVMLookupIntrinsicID(name.data(), name.size()), types.data(), types.size());
  std::vector<LLVMValueRef> values = valuesOf(arguments);
  return wrap(LLVMBuildCall2(builder_, LLVMGlobalGetValueType(callee), callee, values.data(),
                             values.size(), ""));
}

Ir Builder::call(Type result, Ir callee, std::initializer_list<Ir> arguments) {
  std::vector<Type> types;
  for (const Ir argument : arguments) types.push_back(argument.type());
  std::vector<LLVMValueRef> values = valuesOf(arguments);
  return wrap(LLVMBuildCall2(builder_, LLVMFunctionType(result, types.data(), types.size(), 0),
                             callee.get(), values.data(), values.size(), ""));
}

// LLVM's own gather becomes a branch for each lane on CPUs whose instruction it thinks slow.
Ir Builder::gather(unsigned bits, Ir base, Ir offsets, Ir mask) {
  const Ir scale = constant(8, 1);
  if (bits == 32)
    return intrinsic("llvm.x86.avx2.gather.d.d.256", {},
                     {offsets.like(0), base, offsets, mask, scale});
  std::array<Ir, 2> halves;
  for (unsigned half = 0; half < 2; ++half) {
    const std::array picks{4 * half, 4 * half + 1, 4 * half + 2, 4 * half + 3};
    const Ir wanted = mask.shuffled(mask, picks).resized(64, true);
    halves[half] =
        intrinsic("llvm.x86.avx2.gather.d.q.256", {},
                  {wanted.like(0), base, offsets.shuffled(offsets, picks), wanted, scale});
  }
  return halves[0].joined(halves[1]);
}

Label Builder::label() { return LLVMAppendBasicBlockInContext(context_, function_, ""); }

void Builder::branch(Ir condition, Label ifTrue, Label ifFalse) {
  LLVMBuildCondBr(builder_, condition.get(), ifTrue, ifFalse);
}

void Builder::jumpIf(Ir condition, Label target) {
  const Label next = label();
  branch(condition, target, next);
  moveTo(next);
}

void Builder::require(Ir condition, Label otherwise) {
  const Label next = label();
  const std::string_view name = "branch_weights", kind = "prof";
  std::array weights{LLVMMDStringInContext2(context_, name.data(), name.size()),
                     LLVMValueAsMetadata(word(4096).get()), LLVMValueAsMetadata(word(1).get())};
  LLVMSetMetadata(LLVMBuildCondBr(builder_, condition.get(), next, otherwise),
                  LLVMGetMDKindIDInContext(context_, kind.data(), kind.size()),
                  LLVMMetadataAsValue(
                      context_, LLVMMDNodeInContext2(context_, weights.data(), weights.size())));
  moveTo(next);
}

Ir Builder::merge(std::initializer_list<std::pair<Ir, Label>> ways) {
  LLVMValueRef phi = LLVMBuildPhi(builder_, ways.begin()->first.type(), "");
  for (auto [value, from] : ways) {
    LLVMValueRef incoming = value.get();
    LLVMAddIncoming(phi, &incoming, &from, 1);
  }
  return wrap(phi);
}

}  // namespace ocelot::jit
