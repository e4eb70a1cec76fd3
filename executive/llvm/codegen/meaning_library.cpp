#include "executive/llvm/codegen/meaning_library.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Target.h>

#include <array>
#include <map>
#include <stdexcept>
#include <string>

#include "executive/llvm/codegen/bitcode.h"

namespace ocelot::jit {
namespace {

constexpr const char* kTableName = "ocelot_meanings";

bool isFloat(Type type) {
  return LLVMGetTypeKind(type) == LLVMFloatTypeKind || LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
}

std::string_view nameOf(LLVMValueRef value) {
  std::size_t length = 0;
  const char* name = LLVMGetValueName2(value, &length);
  return {name, length};
}

// x, if the value is "the one NaN if x is NaN, else x"; otherwise the value itself.
LLVMValueRef withAnyNan(LLVMValueRef value) {
  const auto bare = [](LLVMValueRef v) {
    return LLVMIsABitCastInst(v) != nullptr ? LLVMGetOperand(v, 0) : v;
  };
  LLVMValueRef choice = bare(value);
  if (LLVMIsASelectInst(choice) == nullptr) return value;
  LLVMValueRef test = LLVMGetOperand(choice, 0);
  if (LLVMIsAFCmpInst(test) == nullptr || LLVMIsConstant(LLVMGetOperand(test, 1)) == 0)
    return value;
  const LLVMRealPredicate relation = LLVMGetFCmpPredicate(test);
  if (relation != LLVMRealUNO && relation != LLVMRealORD) return value;
  LLVMValueRef number = LLVMGetOperand(choice, relation == LLVMRealORD ? 1 : 2);
  LLVMValueRef nan = LLVMGetOperand(choice, relation == LLVMRealORD ? 2 : 1);
  const bool isSingleNan =
      LLVMIsAConstantFP(nan) != nullptr ||
      (LLVMIsAConstantInt(nan) != nullptr && LLVMConstIntGetZExtValue(nan) == 0x7fffffff);
  LLVMBool lossy = 0;
  const bool isNan =
      LLVMIsAConstantFP(nan) == nullptr || __builtin_isnan(LLVMConstRealGetDouble(nan, &lossy));
  return isSingleNan && isNan && bare(number) == LLVMGetOperand(test, 0) ? number : value;
}

// A selection, or a test for NaN, gives the same in every mode.
bool computesWithFloats(LLVMValueRef instruction) {
  if (LLVMIsAFCmpInst(instruction) == nullptr) return LLVMIsASelectInst(instruction) == nullptr;
  const LLVMRealPredicate relation = LLVMGetFCmpPredicate(instruction);
  return relation != LLVMRealUNO && relation != LLVMRealORD;
}

// Copies the instructions that a result depends on, with every scalar type made a vector.
class Widener {
 public:
  Widener(Builder& builder, LLVMValueRef function, std::span<const Ir> operands,
          bool hasOwnFloatMode, std::map<LLVMValueRef, LLVMValueRef>& hidden)
      : b_(builder), hidden_(hidden), hasOwnFloatMode_(hasOwnFloatMode) {
    for (const Ir operand : operands) lanes_ = std::max(lanes_, operand.lanes());
    for (unsigned i = 0; i < operands.size(); ++i)
      copies_[LLVMGetParam(function, i)] = operands[i].splat(lanes_).get();
  }

  LLVMValueRef copyOf(LLVMValueRef value) {
    if (LLVMIsConstant(value) != 0) return b_.wrap(value).splat(lanes_).get();
    if (const auto known = copies_.find(value); known != copies_.end()) return known->second;
    return copies_[value] = copyInstruction(value);
  }

  Type wide(Type type) const { return lanes_ == 1 ? type : LLVMVectorType(type, lanes_); }

 private:
  // LLVM would fold x * 1 to x, whatever the mode, and may give another NaN than the CPU does.
  LLVMValueRef operandOf(LLVMValueRef instruction, unsigned index) {
    LLVMValueRef operand = LLVMGetOperand(instruction, index), copy = copyOf(operand);
    Type type = LLVMTypeOf(operand);
    const bool foldsRightly =
        !isFloat(type) || (!hasOwnFloatMode_ && LLVMGetTypeKind(type) == LLVMFloatTypeKind);
    if (foldsRightly || LLVMIsConstant(copy) == 0 || !computesWithFloats(instruction)) return copy;
    LLVMValueRef& hidden = hidden_[copy];
    if (hidden == nullptr) {
      hidden = LLVMAddGlobal(b_.module(), LLVMTypeOf(copy), "");
      LLVMSetInitializer(hidden, copy);
      LLVMSetLinkage(hidden, LLVMPrivateLinkage);
    }
    return LLVMBuildLoad2(b_.get(), LLVMTypeOf(copy), hidden, "");
  }

  LLVMValueRef copyInstruction(LLVMValueRef instruction) {
    LLVMBuilderRef builder = b_.get();
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMLoad) return lookUp(instruction);
    if (opcode == LLVMCall) return copyIntrinsic(instruction);
    if (opcode == LLVMFreeze) return copyOf(LLVMGetOperand(instruction, 0));
    if (opcode == LLVMBitCast)
      return LLVMBuildBitCast(builder, copyOf(LLVMGetOperand(instruction, 0)),
                              wide(LLVMTypeOf(instruction)), "");
    if (opcode == LLVMPHI) throw std::runtime_error("a lane function has a branch");

    std::array<LLVMValueRef, 3> operands{};
    for (int i = 0; i < std::min(LLVMGetNumOperands(instruction), 3); ++i)
      operands[i] = operandOf(instruction, i);
    const auto [x, y, z] = operands;
    if (LLVMIsABinaryOperator(instruction) != nullptr)
      return LLVMBuildBinOp(builder, opcode, x, y, "");
    if (LLVMIsACastInst(instruction) != nullptr) {
      const Ir cast = b_.wrap(LLVMBuildCast(builder, opcode, x, wide(LLVMTypeOf(instruction)), ""));
      // LLVM would drop a conversion to double and back, which makes a signalling NaN quiet.
      return (opcode == LLVMFPExt ? b_.intrinsic("llvm.arithmetic.fence", {cast.type()}, {cast})
                                  : cast)
          .get();
    }
    switch (opcode) {
      case LLVMICmp: return LLVMBuildICmp(builder, LLVMGetICmpPredicate(instruction), x, y, "");
      case LLVMFCmp: return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), x, y, "");
      case LLVMSelect: return LLVMBuildSelect(builder, x, y, z, "");
      case LLVMFNeg: return LLVMBuildFNeg(builder, x, "");
      default: throw std::runtime_error("a lane function has an instruction with no vector form");
    }
  }

  LLVMValueRef copyIntrinsic(LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    const std::string_view typed = nameOf(callee);
    if (LLVMGetIntrinsicID(callee) == 0)
      throw std::runtime_error("a lane function calls " + std::string(typed));
    const std::string_view name = typed.substr(0, typed.rfind('.'));
    const bool endsWithFlag = name == "llvm.abs" || name == "llvm.ctlz" || name == "llvm.cttz" ||
                              name == "llvm.is.fpclass";
    std::vector<Ir> arguments;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); ++i) {
      arguments.push_back(
          b_.wrap(endsWithFlag && i == 1 ? LLVMGetOperand(call, i) : operandOf(call, i)));
    }
    return b_.intrinsic(name, {arguments[0].type()}, arguments).get();
  }

  // The only memory that a lane function reads is a table of constants.
  LLVMValueRef lookUp(LLVMValueRef load) {
    LLVMValueRef place = LLVMGetOperand(load, 0);
    Ir offsets = b_.word(0).splat(lanes_);
    for (; LLVMIsConstant(place) == 0; place = LLVMGetOperand(place, 0))
      offsets = offsets + offsetsOf(place);
    Type type = LLVMTypeOf(load);
    if (lanes_ == 1) return (b_.wrap(place) + offsets).load(type).get();
    if (LLVMGetIntTypeWidth(type) == 64) return pairsAt(b_.wrap(place), offsets).get();
    return b_.gather(LLVMGetIntTypeWidth(type), b_.wrap(place), offsets, offsets.like(-1)).get();
  }

  // Unlike a gather, plain loads leave the vector units to the arithmetic around them.
  Ir pairsAt(Ir table, Ir offsets) {
    const Ir room = b_.variable(offsets.type());
    room.store(offsets, 32, true);
    const auto loadFour = [&](std::array<unsigned, 4> lanes) {
      Ir pairs = b_.constant(64, 0).splat(4);
      for (unsigned i = 0; i < lanes.size(); ++i) {
        const Ir offset = (room + std::int64_t{lanes[i]} * 4).load(b_.integer(32), 4);
        LLVMSetVolatile(offset.get(), 1);
        pairs = pairs.with(i, (table + offset).load(b_.integer(64)));
      }
      return pairs.as(offsets.type());
    };
    const Ir first = loadFour({0, 1, 4, 5}), second = loadFour({2, 3, 6, 7});
    const auto words = [&](unsigned half) {
      std::array picks{0U, 2U, 8U, 10U, 4U, 6U, 12U, 14U};
      for (unsigned& pick : picks) pick += half;
      return first.shuffled(second, picks).resized(64);
    };
    return words(0) | words(1) << 32;
  }

  Ir offsetsOf(LLVMValueRef element) {
    if (LLVMIsAGetElementPtrInst(element) == nullptr)
      throw std::runtime_error("a lane function reads memory");
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(b_.module());
    Type type = LLVMGetGEPSourceElementType(element);
    Ir offsets = b_.word(0);
    for (int i = 1; i < LLVMGetNumOperands(element); ++i) {
      LLVMValueRef index = LLVMGetOperand(element, i);
      if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
        const auto field = static_cast<unsigned>(LLVMConstIntGetZExtValue(index));
        offsets = offsets + static_cast<std::int64_t>(LLVMOffsetOfElement(layout, type, field));
        type = LLVMStructGetTypeAtIndex(type, field);
      } else {
        if (i > 1) type = LLVMGetElementType(type);
        offsets = offsets + b_.wrap(copyOf(index)).resized(32) *
                                static_cast<std::int64_t>(LLVMABISizeOfType(layout, type));
      }
    }
    return offsets;
  }

  Builder& b_;
  std::map<LLVMValueRef, LLVMValueRef>& hidden_;
  const bool hasOwnFloatMode_;
  unsigned lanes_ = 1;
  std::map<LLVMValueRef, LLVMValueRef> copies_;
};

}  // namespace

MeaningLibrary::MeaningLibrary(LLVMContextRef context) {
  LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange(
      laneFunctionBitcode().data(), laneFunctionBitcode().size(), "meanings", 0);
  const bool failed = LLVMParseBitcodeInContext2(context, bitcode, &module_) != 0;
  LLVMDisposeMemoryBuffer(bitcode);
  if (failed) throw std::runtime_error("LLVM cannot read the lane functions");
  table_ = LLVMGetInitializer(LLVMGetNamedGlobal(module_, kTableName));
}

Ir MeaningLibrary::apply(Builder& builder, Index meaning, std::span<const Ir> operands,
                         Use use) const {
  LLVMValueRef function = LLVMGetOperand(table_, meaning);
  if (LLVMCountBasicBlocks(function) != 1)
    throw std::runtime_error(std::string(nameOf(function)) + " has a branch");
  LLVMValueRef result =
      LLVMGetOperand(LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function)), 0);
  Widener widener(builder, function, operands, use.hasOwnFloatMode, hidden_);
  return builder.wrap(widener.copyOf(use.anyNan ? withAnyNan(result) : result))
      .as(widener.wide(LLVMTypeOf(result)));
}

unsigned MeaningLibrary::lengthOf(Index meaning) const {
  unsigned length = 0;
  for (LLVMValueRef instruction =
           LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(LLVMGetOperand(table_, meaning)));
       LLVMIsATerminatorInst(instruction) == nullptr;
       instruction = LLVMGetNextInstruction(instruction))
    length += LLVMIsABitCastInst(instruction) == nullptr ? 1 : 0;
  return length;
}

void MeaningLibrary::remove() {
  LLVMDeleteGlobal(LLVMGetNamedGlobal(module_, kTableName));
  for (LLVMValueRef global = LLVMGetFirstGlobal(module_); global != nullptr;
       global = LLVMGetNextGlobal(global)) {
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetVisibility(global, LLVMDefaultVisibility);
  }
}

}  // namespace ocelot::jit
