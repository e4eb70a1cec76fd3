#include <atomic>

#include "executive/emulated/handlers/transfers.h"
#include "executive/emulated/lowering/access_semantics.h"
#include "executive/emulated/lowering/function_lowering.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/emulated/machine/events.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/synchronization_events.h"

namespace ocelot::emulated {
namespace {

struct Form {
  AddressSpace space;
  Type type;
  unsigned count;
  bool ordered;

  Element element() const { return {std::min(ptx::bytesOf(type), 8U), ptx::isSigned(type)}; }
};

Form takeForm(Lowerer& in) {
  using enum Type;
  const bool ordered = in.takeMemoryOrder() || in.has("cg") || in.has("cv");
  in.takeCacheHints();
  const AddressSpace space = in.takeSpace();
  const unsigned count = in.takeVectorLength();
  return {space,
          in.takeType({B8, B16, B32, B64, B128, U8, U16, U32, U64, S8, S16, S32, S64, F16, F16x2,
                       F32, F64}),
          count, ordered};
}

// Whether the load can neither fail nor see a change.
bool readsKernelParameter(const Lowerer& in, const AddressOperand& address, unsigned bytes) {
  const auto base = in.constantOf(address.base);
  if (address.space != AddressSpace::Parameter || !base || !in.function().isKernel()) return false;
  const std::uint64_t offset = *base + address.offset, size = in.function().kernelParameterBytes();
  return offset < size && bytes <= size - offset && offset % bytes == 0;
}

void lowerLoad(Lowerer& in) {
  in.take("nc");
  const Form form = takeForm(in);
  const AddressOperand address = in.address(in.operand(1), form.space);
  const bool invariant = readsKernelParameter(in, address, ptx::bytesOf(form.type) * form.count) &&
                         !overlap(in.function().linker().watchedEvents(), Events::ConstantAccesses);
  Step& step =
      appendLoad(in, address, form.element(), in.results(in.operand(0), form.type, form.count));
  step.polls = form.ordered;
  if (invariant) step.dependence = Dependence::Launch;
}

void lowerStore(Lowerer& in) {
  const Form form = takeForm(in);
  const AddressOperand address = in.address(in.operand(0), form.space);
  if (address.space == AddressSpace::Constant || address.space == AddressSpace::Parameter) {
    in.refuse("that memory is read-only");
  }
  appendStore(in, address, form.element(), in.sources(in.operand(1), form.type, form.count));
}

void watchFence(Lowerer& in) {
  if (!overlap(in.function().linker().watchedEvents(), Events::Synchronization)) return;
  in.effect({}, {}, [semantics = semanticsOf(in.instruction())](Lanes& lanes) {
    announce(lanes, &Generator::fence, semantics.order, semantics.scope);
  });
}

void lowerFence(Lowerer& in) {
  // There is one view of memory here, so a fence between proxies has nothing to do.
  if (in.take("proxy")) {
    in.requireOneOf({"alias", "async", "tensormap::generic", "async::generic"});
    in.takeSpace();
    in.takeMemoryOrder();
    in.takeWithPrefix("sync_restrict");
    for (std::size_t i = 0; i < in.operandCount(); ++i) in.operand(i);
    return;
  }
  watchFence(in);
  in.take("mbarrier_init");
  in.takeWithPrefix("sync_restrict");
  // The host keeps every order but that of a load after a store, which only these promise.
  const bool sequential = in.take("sc") || in.opcode() == Opcode::Membar;
  const bool oneHostThread = in.has("cta") || in.has("cluster");
  if (!in.take("gl") && !in.takeMemoryOrder()) in.refuse("it lacks a scope");
  if (sequential && !oneHostThread) {
    in.effect({}, {}, [](Lanes&) { std::atomic_thread_fence(std::memory_order_seq_cst); });
  }
}

// There are no caches, so advice to them is only checked for its form.
void lowerCacheAdvice(Lowerer& in) {
  const AddressSpace space = in.takeSpace();
  in.takeOneOf({"L1", "L2", "tensormap"});
  in.takeCacheHints();
  in.address(in.operand(0), space);
  if (in.opcode() == Opcode::Applypriority || in.opcode() == Opcode::Discard) in.immediate(1);
}

// A policy is opaque, and only given back as a hint.
void lowerCreatePolicy(Lowerer& in) {
  in.requireOneOf({"range", "fractional", "cvt"});
  in.takeSpace();
  in.take("L2");
  in.takeCacheHints();
  for (std::size_t i = 1; i < in.operandCount(); ++i) in.operand(i);
  in.move(in.result(0, in.takeType({Type::B64})), in.constant(0, Width::Double));
}

}  // namespace

void registerLoadsAndStores(Registry& registry) {
  registry.add({Opcode::Ld, Opcode::Ldu}, lowerLoad);
  registry.add(Opcode::St, lowerStore);
  registry.add({Opcode::Fence, Opcode::Membar}, lowerFence);
  registry.add({Opcode::Prefetch, Opcode::Prefetchu, Opcode::Applypriority, Opcode::Discard},
               lowerCacheAdvice);
  registry.add(Opcode::Createpolicy, lowerCreatePolicy);
}

}  // namespace ocelot::emulated
