// A shadow function is one basic block of assembly statements, a few instructions for each site,
// which jump to each other behind LLVM's back. Nothing is live between them but one stack slot.
#include "executive/llvm/codegen/shadow_code.h"

#include <dwarf.h>
#include <llvm-c/Core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include "executive/llvm/codegen/shadow_types.h"

namespace ocelot::jit {
namespace {

using namespace ptx::debug;
using namespace stepping;

static_assert(offsetof(Move, callee) == 8 && offsetof(Move, variables) == 16 &&
              offsetof(Move, results) == 24);

// r12 holds the Wait. Neither function has lines, so gdb steps over them.
constexpr std::string_view kRuntime = R"(
  .section .data.shadow, "aw"
  .globl ocelot_shadow
  .p2align 3
ocelot_shadow:
  .quad cuda_thread, ocelot_globals

  .text
  .type cuda_thread, @function
cuda_thread:
  .cfi_startproc
  .cfi_undefined %rip
  movq %rdi, %r12
  xorl %ebp, %ebp
  pushq %rbp
  .cfi_adjust_cfa_offset 8
1:call ocelot_wait
  movq 16(%rax), %rdi
  call *8(%rax)
  jmp 1b
  .cfi_endproc
  .size cuda_thread, . - cuda_thread

  .type ocelot_wait, @function
ocelot_wait:
  .cfi_startproc
  movq %rbp, %rdi
  movq (%rsp), %rsi
  jmp *%r12
  .cfi_endproc
  .size ocelot_wait, . - ocelot_wait
)";

constexpr std::string_view kArrive = R"(
1:nop
5:call ocelot_wait
  jmp *(%rax)
2:int3
  jmp 5b
3:)";
constexpr std::string_view kCall = R"(
  movq 16(%rax), %rdi
  call *8(%rax)
  jmp 5b
)";
constexpr std::string_view kLeave = R"(
  movq 40(%rax), %xmm0
  movq 48(%rax), %xmm1
  movq 32(%rax), %rdx
  movq 24(%rax), %rax
  .cfi_remember_state
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_same_value %rbp
  ret
  .cfi_restore_state
)";

std::string inTable(std::string_view addresses) {
  return "\n.pushsection .data.shadow\n.quad " + std::string(addresses) + "\n.popsection";
}

std::string textOf(const Site& site) {
  return std::string(kArrive) + std::string(site.calls ? kCall : "") +
         "\n4:" + std::string(site.returns ? kLeave : "") + inTable("1b, 2b, 3b, 4b");
}

bool isAvailable(const SourceVariable& variable, std::uint32_t instruction) {
  return std::ranges::any_of(variable.locations, [&](const Location& location) {
    return location.range.contains(instruction);
  });
}

class ShadowEmitter {
 public:
  ShadowEmitter(LLVMModuleRef module, const ShadowPlan& plan) : module_(module), plan_(plan) {}
  ~ShadowEmitter() {
    LLVMDisposeDIBuilder(debug_);
    LLVMDisposeBuilder(builder_);
  }

  void emit() {
    constexpr std::string_view kProducer = "Ocelot";
    LLVMSetModuleInlineAsm2(module_, kRuntime.data(), kRuntime.size());
    addFlag("Debug Info Version", LLVMDebugMetadataVersion());
    addFlag("Dwarf Version", 4);
    unit_ = LLVMDIBuilderCreateCompileUnit(debug_, LLVMDWARFSourceLanguageC_plus_plus_14, mainFile_,
                                           kProducer.data(), kProducer.size(), 0, "", 0, 0, "", 0,
                                           LLVMDWARFEmissionFull, 0, 0, 0, "", 0, "", 0);
    emitGlobals();
    for (const ShadowFunction& function : plan_.functions) emitFunction(function);
    types_.finish();
    LLVMDIBuilderFinalize(debug_);
  }

 private:
  struct Place {
    LLVMMetadataRef scope, inlinedAt;
    std::uint32_t file;
  };
  // One that is optimised out in part of its scope.
  struct Fleeting {
    const SourceVariable& variable;
    LLVMMetadataRef description, address, location;
    bool available = false;
  };

  void addFlag(std::string_view name, unsigned value) {
    LLVMAddModuleFlag(
        module_, LLVMModuleFlagBehaviorWarning, name.data(), name.size(),
        LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context_), value, 0)));
  }

  LLVMMetadataRef file(std::uint32_t number) {
    const auto found = std::ranges::lower_bound(plan_.files, number, {}, &ptx::SourceFile::number);
    const std::string& path = found != plan_.files.end() ? found->path : plan_.files.back().path;
    return LLVMDIBuilderCreateFile(debug_, path.data(), path.size(), "", 0);
  }

  LLVMMetadataRef expression(std::vector<std::uint64_t> operations) {
    return LLVMDIBuilderCreateExpression(debug_, operations.data(), operations.size());
  }

  LLVMValueRef addGlobal(const char* name, LLVMValueRef value) {
    LLVMValueRef global = LLVMAddGlobal(module_, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    return global;
  }

  void emitGlobals() {
    std::vector<LLVMValueRef> slots;
    for (const SourceVariable& variable : plan_.globals) {
      slots.push_back(addGlobal("ocelot_global", LLVMConstNull(pointer_)));
      if (variable.type == kVoid || variable.name.empty()) continue;
      std::string_view name = variable.name;
      LLVMMetadataRef scope = types_.scopeOf(name);
      LLVMGlobalSetMetadata(slots.back(), LLVMGetMDKindIDInContext(context_, "dbg", 3),
                            LLVMDIBuilderCreateGlobalVariableExpression(
                                debug_, scope != nullptr ? scope : unit_, name.data(), name.size(),
                                "", 0, file(variable.file), variable.line, types_[variable.type], 1,
                                expression({DW_OP_deref}), nullptr, 0));
    }
    addGlobal("ocelot_globals", LLVMConstArray2(pointer_, slots.data(), slots.size()));
  }

  LLVMMetadataRef locationIn(const Place& place, std::uint32_t inFile, std::uint32_t line) {
    LLVMMetadataRef scope = inFile == place.file ? place.scope
                                                 : LLVMDIBuilderCreateLexicalBlockFile(
                                                       debug_, place.scope, file(inFile), 0);
    return LLVMDIBuilderCreateDebugLocation(context_, line, 0, scope, place.inlinedAt);
  }

  // Only kernels are global, which is how the script in gdb tells them.
  LLVMMetadataRef subprogram(const Scope& scope, bool isKernel) {
    std::vector<TypeId> parameters;
    for (const SourceVariable& variable : scope.variables) {
      if (variable.isParameter) parameters.push_back(variable.type);
    }
    return LLVMDIBuilderCreateFunction(debug_, file(scope.file), scope.name.data(),
                                       scope.name.size(), scope.linkageName.data(),
                                       scope.linkageName.size(), file(scope.file), scope.line,
                                       types_.function(scope.result, parameters), !isKernel, 1,
                                       scope.line, LLVMDIFlagPrototyped, 0);
  }

  Place placeOf(const Scope& scope, const std::vector<Place>& outer, bool ofKernel) {
    if (scope.kind == Scope::Kind::Function)
      return {subprogram(scope, ofKernel), nullptr, scope.file};
    const Place& parent = outer[scope.parent];
    if (scope.kind == Scope::Kind::InlinedCall) {
      return {subprogram(scope, false), locationIn(parent, scope.callFile, scope.callLine),
              scope.file};
    }
    return {LLVMDIBuilderCreateLexicalBlock(debug_, parent.scope, file(parent.file), 0, 0),
            parent.inlinedAt, parent.file};
  }

  // `table` points to the addresses of the variables, of which the scope's are the next.
  void declareVariables(const Scope& scope, const Place& place, LLVMValueRef table,
                        std::uint64_t& count, std::vector<Fleeting>& fleeting) {
    unsigned parameters = 0;
    for (const SourceVariable& variable : scope.variables) {
      std::vector<std::uint64_t> address{DW_OP_deref, DW_OP_plus_uconst, count++ * sizeof(void*),
                                         DW_OP_deref};
      if (variable.type == kVoid) continue;
      const std::string& name = variable.name;
      LLVMMetadataRef description =
          variable.isParameter && scope.kind != Scope::Kind::Block
              ? LLVMDIBuilderCreateParameterVariable(
                    debug_, place.scope, name.data(), name.size(), ++parameters,
                    file(variable.file), variable.line, types_[variable.type], 1, LLVMDIFlagZero)
              : LLVMDIBuilderCreateAutoVariable(debug_, place.scope, name.data(), name.size(),
                                                file(variable.file), variable.line,
                                                types_[variable.type], 1, LLVMDIFlagZero, 0);
      LLVMMetadataRef location = locationIn(place, place.file, variable.line);
      if (isAvailable(variable, kNone - 1)) {
        LLVMDIBuilderInsertDeclareRecordAtEnd(debug_, table, description, expression(address),
                                              location, LLVMGetInsertBlock(builder_));
      } else {
        address.push_back(DW_OP_deref);
        fleeting.push_back({variable, description, expression(address), location});
      }
    }
  }

  void updateAvailability(std::vector<Fleeting>& fleeting, const Site& site, LLVMValueRef table) {
    for (Fleeting& one : fleeting) {
      if (isAvailable(one.variable, site.instruction) == one.available) continue;
      one.available = !one.available;
      LLVMDIBuilderInsertDbgValueRecordAtEnd(
          debug_, one.available ? table : LLVMGetPoison(pointer_), one.description, one.address,
          one.location, LLVMGetInsertBlock(builder_));
    }
  }

  void emitAssembly(const std::string& text, LLVMMetadataRef location) {
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context_), nullptr, 0, 0);
    LLVMSetCurrentDebugLocation2(builder_, location);
    LLVMBuildCall2(
        builder_, type,
        LLVMGetInlineAsm(type, text.data(), text.size(), "", 0, 1, 1, LLVMInlineAsmDialectATT, 0),
        nullptr, 0, "");
  }

  LLVMValueRef addFunction(const std::string& name) {
    LLVMValueRef function = LLVMAddFunction(
        module_, name.c_str(), LLVMFunctionType(LLVMVoidTypeInContext(context_), &pointer_, 1, 0));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMAddTargetDependentFunctionAttr(function, "frame-pointer", "all");
    for (const char* attribute : {"nounwind", "noredzone"}) {
      const unsigned kind = LLVMGetEnumAttributeKindForName(attribute, std::strlen(attribute));
      LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                              LLVMCreateEnumAttribute(context_, kind, 0));
    }
    LLVMPositionBuilderAtEnd(builder_, LLVMAppendBasicBlockInContext(context_, function, ""));
    LLVMSetCurrentDebugLocation2(builder_, nullptr);
    return function;
  }

  void emitFunction(const ShadowFunction& function) {
    LLVMValueRef native = addFunction(function.scopes.front().linkageName);
    LLVMValueRef table = LLVMBuildAlloca(builder_, pointer_, "");
    LLVMBuildStore(builder_, LLVMGetParam(native, 0), table);
    std::vector<Place> places;
    std::vector<Fleeting> fleeting;
    std::uint64_t variables = 0;
    for (const Scope& scope : function.scopes) {
      places.push_back(placeOf(scope, places, function.isKernel));
      declareVariables(scope, places.back(), table, variables, fleeting);
    }
    LLVMSetSubprogram(native, places.front().scope);
    // With no location it is part of the prologue. A `$` in assembly starts an operand.
    std::string symbol;
    for (const char letter : std::string_view(LLVMGetValueName(native))) {
      symbol.append(letter == '$' ? 2 : 1, letter);
    }
    emitAssembly("call ocelot_wait\njmp *(%rax)" + inTable('"' + symbol + '"'), nullptr);

    const Scope& heading = function.scopes.front();
    std::uint32_t lastLine = 0;
    for (const Site& site : function.sites) {
      // LLVM marks a statement only where the line changes, and gdb steps only to statements.
      if (std::exchange(lastLine, site.line) == site.line) {
        emitAssembly("nop", locationIn(places.front(), heading.file, heading.line));
      }
      updateAvailability(fleeting, site, table);
      emitAssembly(textOf(site), locationIn(places[site.scope], site.file, site.line));
    }
    LLVMBuildUnreachable(builder_);
  }

  LLVMModuleRef module_;
  const ShadowPlan& plan_;
  LLVMContextRef context_ = LLVMGetModuleContext(module_);
  LLVMTypeRef pointer_ = LLVMPointerTypeInContext(context_, 0);
  LLVMBuilderRef builder_ = LLVMCreateBuilderInContext(context_);
  LLVMDIBuilderRef debug_ = LLVMCreateDIBuilder(module_);
  LLVMMetadataRef mainFile_ = file(0), unit_ = nullptr;
  ShadowTypes types_{debug_, mainFile_, plan_.types};
};

}  // namespace

void emitShadow(LLVMModuleRef module, const ShadowPlan& plan) {
  ShadowEmitter(module, plan).emit();
}

}  // namespace ocelot::jit
