#include "executive/llvm/backend.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <array>
#include <stdexcept>

#include "executive/llvm/codegen/control.h"
#include "executive/llvm/codegen/lasting_statics.h"
#include "executive/llvm/codegen/shadow_code.h"

namespace ocelot::jit {
namespace {

constexpr const char* kFunctionName = "kernel";

template <auto Dispose>
struct Disposer {
  void operator()(auto* object) const { Dispose(object); }
};
template <class Reference, auto Dispose>
using Owned = std::unique_ptr<std::remove_pointer_t<Reference>, Disposer<Dispose>>;
using Message = Owned<char*, LLVMDisposeMessage>;

void check(LLVMErrorRef error) {
  if (error != nullptr)
    throw std::runtime_error(
        Owned<char*, LLVMDisposeErrorMessage>(LLVMGetErrorMessage(error)).get());
}

// Calls a function of LLVM's that gives true, and a message, if it fails.
template <class Call>
void checkCall(Call call) {
  char* text = nullptr;
  const bool failed = call(&text) != 0;
  const Message message(text);
  if (failed) throw std::runtime_error(text);
}

enum class Avx512 : std::uint8_t { IfPresent, Never };

Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine> hostMachine(Options::Effort effort,
                                                                  Avx512 avx512) {
  const Message triple(LLVMGetDefaultTargetTriple()), cpu(LLVMGetHostCPUName());
  std::string features = Message(LLVMGetHostCPUFeatures()).get();
  if (avx512 == Avx512::Never) features += ",-avx512f";
  LLVMTargetRef target = nullptr;
  checkCall([&](char** error) { return LLVMGetTargetFromTriple(triple.get(), &target, error); });
  constexpr std::array kLevels{LLVMCodeGenLevelNone, LLVMCodeGenLevelLess, LLVMCodeGenLevelDefault};
  return Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>(LLVMCreateTargetMachine(
      target, triple.get(), cpu.get(), features.c_str(), kLevels[static_cast<std::size_t>(effort)],
      LLVMRelocPIC, LLVMCodeModelSmall));
}

// The code is vectorised and laid out already. LLVM's peephole passes would cost more time than
// they save, and may change which NaN a result is.
const char* passesFor(Options::Effort effort) {
  return effort == Options::Effort::None ? "globaldce"
                                         : "globaldce,function(sroa,early-cse,adce,simplifycfg)";
}

void verify(LLVMModuleRef module) {
  checkCall([&](char** error) { return LLVMVerifyModule(module, LLVMReturnStatusAction, error); });
}

std::string objectOf(LLVMModuleRef module, LLVMTargetMachineRef machine) {
  LLVMMemoryBufferRef buffer = nullptr;
  checkCall([&](char** error) {
    return LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, error, &buffer);
  });
  const Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> object(buffer);
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

std::string translateWith(Avx512 avx512, const Plan& plan, Options::Effort effort) {
  const Owned<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
  LLVMContextSetDiscardValueNames(context.get(), 1);
  MeaningLibrary meanings(context.get());
  LLVMModuleRef module = meanings.module();  // The context disposes of it.
  {
    Builder builder(module, kFunctionName);
    emitKernel(builder, meanings, plan);
  }
  meanings.remove();
  verify(module);

  const auto machine = hostMachine(effort, avx512);
  const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
      LLVMCreatePassBuilderOptions());
  check(LLVMRunPasses(module, passesFor(effort), machine.get(), options.get()));
  return objectOf(module, machine.get());
}

// Whether some bytes read as a vpternlog whose mask keeps the other lanes of its result.
bool mayHaveMergingTernaryLogic(std::string_view object) {
  constexpr char kEvexPrefix = 0x62, kOpcode = 0x25;
  for (std::size_t at = 0; at + 4 < object.size(); ++at) {
    const char* const bytes = &object[at];
    if (bytes[0] != kEvexPrefix || bytes[4] != kOpcode) continue;
    const bool isInMap0F3A = (bytes[1] & 7) == 3;
    const bool isMasked = (bytes[3] & 7) != 0, zeroes = (bytes[3] & 0x80) != 0;
    if (isInMap0F3A && isMasked && !zeroes) return true;
  }
  return false;
}

// LLVM can give that instruction a wrong truth table (its issue 157929), and makes it of any
// bitwise operations. Few kernels get one, and AVX-512 makes the others about 15% faster.
std::string translate(const Plan& plan, Options::Effort effort) {
  std::string object = translateWith(Avx512::IfPresent, plan, effort);
  if (mayHaveMergingTernaryLogic(object)) return translateWith(Avx512::Never, plan, effort);
  return object;
}

std::string translateShadow(const stepping::ShadowPlan& plan) {
  const Owned<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("shadow", context.get());
  emitShadow(module, plan);
  verify(module);
  return objectOf(module, hostMachine(Options::Effort::None, Avx512::Never).get());
}

const void* loadShadow(const std::string& object) {
  const auto makeLinker = [](void*, LLVMOrcExecutionSessionRef session, const char*) {
    LLVMOrcObjectLayerRef linker =
        LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
    LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(linker,
                                                            LLVMCreateGDBRegistrationListener());
    return linker;
  };
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, makeLinker, nullptr);
  LLVMOrcLLJITRef jit = nullptr;
  check(LLVMOrcCreateLLJIT(&jit, builder));
  check(LLVMOrcLLJITAddObjectFile(
      jit, LLVMOrcLLJITGetMainJITDylib(jit),
      LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "")));
  LLVMOrcExecutorAddress table = 0;
  check(LLVMOrcLLJITLookup(jit, &table, kShadowTable));
  return reinterpret_cast<const void*>(table);
}

class OrcBackend final : public Backend {
 public:
  OrcBackend() {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeNativeAsmParser();
  }

  std::string compile(const Plan& plan, Options::Effort effort, std::string& reason) override {
    return guarded(reason, [&] { return translate(plan, effort); });
  }

  std::shared_ptr<const CompiledCode> link(const std::string& object,
                                           std::string& reason) override {
    return guarded(reason, [&] {
      if (jit_ == nullptr) check(LLVMOrcCreateLLJIT(&jit_, nullptr));
      unloadUnused();
      return load(object);
    });
  }

  std::string compileShadow(const stepping::ShadowPlan& plan, std::string& reason) override {
    return guarded(reason, [&] { return translateShadow(plan); });
  }

  const void* linkShadow(const std::string& object, std::string& reason) override {
    return guarded(reason, [&] { return loadShadow(object); });
  }

 private:
  struct Loaded {
    LLVMOrcResourceTrackerRef tracker;
    std::shared_ptr<const CompiledCode> code;
  };

  template <class Work>
  std::invoke_result_t<Work> guarded(std::string& reason, Work work) {
    const LastingStatics statics;
    try {
      return work();
    } catch (const std::exception& error) {
      reason = error.what();
      return {};
    }
  }

  std::shared_ptr<const CompiledCode> load(const std::string& object) {
    // Every object has the same symbol, so each gets a library of its own.
    LLVMOrcExecutionSessionRef session = LLVMOrcLLJITGetExecutionSession(jit_);
    LLVMOrcJITDylibRef library =
        LLVMOrcExecutionSessionCreateBareJITDylib(session, std::to_string(libraries_++).c_str());
    Loaded& loaded = loaded_.emplace_back(LLVMOrcJITDylibCreateResourceTracker(library));
    check(LLVMOrcLLJITAddObjectFileWithRT(
        jit_, loaded.tracker,
        LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "")));
    return loaded.code = std::make_shared<CompiledCode>(lookUp(session, library));
  }

  // With no threads of its own, the session answers before it returns.
  static CompiledCode lookUp(LLVMOrcExecutionSessionRef session, LLVMOrcJITDylibRef library) {
    struct Answer {
      LLVMErrorRef error = nullptr;
      LLVMOrcExecutorAddress address = 0;
    } answer;
    LLVMOrcCJITDylibSearchOrderElement place{library, LLVMOrcJITDylibLookupFlagsMatchAllSymbols};
    LLVMOrcCLookupSetElement symbol{LLVMOrcExecutionSessionIntern(session, kFunctionName),
                                    LLVMOrcSymbolLookupFlagsRequiredSymbol};
    const auto take = [](LLVMErrorRef error, LLVMOrcCSymbolMapPairs found, std::size_t count,
                         void* into) {
      *static_cast<Answer*>(into) = {error, count == 1 ? found[0].Sym.Address : 0};
    };
    LLVMOrcExecutionSessionLookup(session, LLVMOrcLookupKindStatic, &place, 1, &symbol, 1, take,
                                  &answer);
    check(answer.error);
    if (answer.address == 0) throw std::runtime_error("its code was not linked");
    return reinterpret_cast<CompiledCode>(answer.address);
  }

  // Not when the last user lets go: that may be on any thread, or during exit.
  void unloadUnused() {
    std::erase_if(loaded_, [](const Loaded& loaded) {
      if (loaded.code.use_count() > 1) return false;
      LLVMConsumeError(LLVMOrcResourceTrackerRemove(loaded.tracker));
      LLVMOrcReleaseResourceTracker(loaded.tracker);
      return true;
    });
  }

  LLVMOrcLLJITRef jit_ = nullptr;
  std::vector<Loaded> loaded_;
  unsigned libraries_ = 0;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Backend* ocelot_llvm_backend() {
  const LastingStatics statics;
  static auto* const backend = new OrcBackend;
  return backend;
}

}  // namespace ocelot::jit
