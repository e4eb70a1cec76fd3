// ldmatrix, stmatrix and movmatrix.
#include "executive/emulated/handlers/address_forms.h"
#include "executive/emulated/instructions/matrix_forms.h"
#include "executive/emulated/lowering/registry.h"
#include "ocelot/trace/generator.h"

namespace ocelot::emulated {
namespace {

using matrix::kLineBytes;
using matrix::kLines;
using matrix::Word;

// Each of the first lanes gives the address of one line. That is the first source.
template <AddressSpace Space, bool Stores>
struct CoreAccess {
  using Base = std::conditional_t<Space == AddressSpace::Shared, std::uint32_t, std::uint64_t>;

  std::int64_t offset;
  unsigned count;
  bool transposes;

  void operator()(Lanes& lanes) const {
    const Base* bases = lanes.source<Base>(0);
    const Warp& warp = lanes.warp();
    const Reach reach = sharedReach(warp, lanes.op(), kLineBytes);
    const auto shift = static_cast<Base>(
        offset - reach.start - (Space == AddressSpace::Shared ? 0 : executive::kSharedWindow));
    Offsets offsets;
    Base flawBits = 0;
    for (unsigned lane = 0; lane < count * kLines; ++lane) {
      const Base relative = bases[lane] + shift;
      offsets[lane] = static_cast<std::uint32_t>(relative);
      flawBits |= relative | flaws(offsets[lane], reach.last, kLineBytes);
    }
    if (reach.base == nullptr || flawBits >> 31 != 0 ||
        lanes.launch().hooks.wants(Events::SharedAccesses)) {
      return laneByLane(lanes);
    }
    transfer(lanes, [&](unsigned lane) { return reach.base + offsets[lane]; });
  }

  [[gnu::noinline]] void laneByLane(const Lanes& lanes) const {
    std::array<std::uint64_t, kWarpSize> addresses;
    const Lanes givers(lanes.warp(), lanes.op(), kAllLanes >> (kWarpSize - count * kLines));
    for (const unsigned lane : givers.each())
      addresses[lane] = lanes.source<Base>(0)[lane] + offset;
    const AccessShape shape{Space, Stores ? AccessKind::Write : AccessKind::Read, kLineBytes};
    Located located = givers.locate(shape, addresses.data());
    std::array<std::byte, kLineBytes> nowhere{};
    for (const unsigned lane : givers.each()) {
      std::byte*& pointer = located.pointers[lane];
      if (pointer != nullptr && hasLane(located.shared, lane)) continue;
      if (pointer != nullptr) lanes.fault(FaultKind::OutOfBounds, shape, lane, addresses[lane]);
      pointer = nowhere.data();
    }
    transfer(lanes, [&](unsigned lane) { return located.pointers[lane]; });
  }

  template <class LineOf>
  void transfer(const Lanes& lanes, LineOf lineOf) const {
    for (unsigned core = 0; core < count; ++core) {
      matrix::Lines memory;
      for (unsigned line = 0; line < kLines; ++line) memory[line] = lineOf(core * kLines + line);
      if constexpr (Stores) {
        matrix::copyCore(memory, matrix::linesOf(lanes.source<Word>(1 + core)), transposes);
      } else {
        matrix::copyCore(matrix::linesOf(lanes.result<Word>(core)), memory, transposes);
      }
    }
  }
};

template <bool Stores>
void lowerCoreAccess(Lowerer& in) {
  if (const auto later = in.takeOneOf({"m16n16", "m8n16", "m16n8"})) {
    in.refuse(std::array<std::string, 3>{".m16n16", ".m8n16", ".m16n8"}[*later] +
              " needs a later architecture than sm_90a");
  }
  takeSyncAligned(in);
  in.require("m8n8");
  in.takeType({Type::B16});
  const unsigned count = 1U << in.requireOneOf({"x1", "x2", "x4"});
  const bool transposes = in.take("trans");
  const AddressOperand address = in.address(in.operand(Stores ? 0 : 1), in.takeSpace());
  Values results, sources{address.base};
  if constexpr (Stores) {
    appendAll(sources, fragmentSources(in, 1, Type::B16, count));
  } else {
    results = fragmentResults(in, 0, Type::B16, count);
  }
  using Shared = CoreAccess<AddressSpace::Shared, Stores>;
  using Generic = CoreAccess<AddressSpace::Generic, Stores>;
  acrossWarp(in, std::move(results), std::move(sources),
             address.space == AddressSpace::Shared
                 ? Effect(Shared{address.offset, count, transposes})
                 : Effect(Generic{address.offset, count, transposes}));
}

void lowerTranspose(Lowerer& in) {
  takeSyncAligned(in);
  in.require("m8n8");
  in.require("trans");
  in.takeType({Type::B16});
  acrossWarp(in, {in.result(0, Type::B32)}, {in.source(1, Type::B32)}, [](Lanes& lanes) {
    matrix::copyCore(matrix::linesOf(lanes.result<Word>(0)), matrix::linesOf(lanes.source<Word>(0)),
                     true);
  });
}

}  // namespace

void registerMatrixMoves(Registry& registry) {
  registry.add(Opcode::Ldmatrix, lowerCoreAccess<false>);
  registry.add(Opcode::Stmatrix, lowerCoreAccess<true>);
  registry.add(Opcode::Movmatrix, lowerTranspose);
}

}  // namespace ocelot::emulated
