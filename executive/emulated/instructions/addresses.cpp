// Instructions that make, convert or examine addresses.
#include "executive/emulated/lowering/function_lowering.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/emulated/machine/calls.h"

namespace ocelot::emulated {
namespace {

using executive::inWindow;
using std::uint32_t;
using std::uint64_t;

constexpr uint64_t kRankBits = 0xffU << kSharedOffsetBits;

Type takeAddressType(Lowerer& in) { return in.takeType({Type::U32, Type::U64}); }

AddressSpace requireSpace(Lowerer& in) {
  const AddressSpace space = in.takeSpace();
  if (space == AddressSpace::Generic) in.refuse("it lacks a state space");
  return space;
}

void lowerCvta(Lowerer& in) {
  const bool toSpace = in.take("to");
  AddressSpace space = requireSpace(in);
  if (space == AddressSpace::Parameter && !in.function().isKernel() && !in.has("param::entry")) {
    space = AddressSpace::Local;
  }
  const Type type = takeAddressType(in);
  const uint64_t window = windowOf(space);
  in.move(in.result(0, type), in.offsetBy(in.source(1, type), toSpace ? -window : window));
}

void lowerIsspacep(Lowerer& in) {
  const bool anyBlock = in.has("shared::cluster");
  const AddressSpace space = requireSpace(in);
  in.perLane(
      [space, anyBlock](uint64_t address) {
        if (space == AddressSpace::Global) {
          return !inWindow(address, executive::kSharedWindow) &&
                 !inWindow(address, executive::kLocalWindow);
        }
        const bool remote = space == AddressSpace::Shared && (address & kRankBits) != 0;
        return inWindow(address, windowOf(space)) && (anyBlock || !remote);
      },
      in.result(0, Type::Pred), in.source(1, Type::U64));
}

void lowerMapa(Lowerer& in) {
  in.take("shared::cluster");
  const Type type = takeAddressType(in);
  const Value mapped = in.temporary(Width::Double);
  in.perLane(
      [](uint64_t address, uint32_t rank, uint32_t own) {
        const uint64_t tag = rank == own ? 0 : std::min(rank, 0xfeU) + 1;
        return (address & ~kRankBits) | tag << kSharedOffsetBits;
      },
      mapped, in.source(1, Type::U64), in.source(2, Type::U32),
      lowerSpecialRegister(in, "cluster_ctarank"));
  in.move(in.result(0, type), mapped);
}

void lowerGetctarank(Lowerer& in) {
  in.take("shared::cluster");
  takeAddressType(in);
  in.perLane(
      [](uint32_t address, uint32_t own) {
        const uint32_t tag = address >> kSharedOffsetBits;
        return tag == 0 ? own : tag - 1;
      },
      in.result(0, Type::U32), in.source(1, Type::U32),
      lowerSpecialRegister(in, "cluster_ctarank"));
}

// Lanes have local memories of their own, so all of them can take the room of the greediest.
void lowerAlloca(Lowerer& in) {
  const Type type = takeAddressType(in);
  const uint64_t alignment = in.operandCount() > 2 ? in.immediate(2) : 0;
  if (std::popcount(alignment) > 1) in.refuse("its alignment must be a power of two");
  const Value address = in.temporary(Width::Word);
  in.effect({address}, {in.source(1, Type::U64)}, [alignment](Lanes& lanes) {
    uint64_t size = 0;
    for (const unsigned lane : lanes.each()) size = std::max(size, lanes.source<uint64_t>(0)[lane]);
    lanes.fill(0, growFrame(lanes, size, alignment));
  });
  in.move(in.result(0, type), address);
}

void lowerStacksave(Lowerer& in) {
  const Value top = in.temporary(Width::Word);
  in.effect({top}, {}, [](Lanes& lanes) { saveStack(lanes, lanes.result<uint32_t>(0)); });
  in.move(in.result(0, takeAddressType(in)), top);
}

void lowerStackrestore(Lowerer& in) {
  takeAddressType(in);
  in.effect({}, {in.source(0, Type::U32)},
            [](Lanes& lanes) { restoreStack(lanes, lanes.source<uint32_t>(0)); });
}

}  // namespace

void registerAddresses(Registry& registry) {
  registry.add(Opcode::Cvta, lowerCvta);
  registry.add(Opcode::Isspacep, lowerIsspacep);
  registry.add(Opcode::Mapa, lowerMapa);
  registry.add(Opcode::Getctarank, lowerGetctarank);
  registry.add(Opcode::Alloca, lowerAlloca);
  registry.add(Opcode::Stacksave, lowerStacksave);
  registry.add(Opcode::Stackrestore, lowerStackrestore);
}

}  // namespace ocelot::emulated
