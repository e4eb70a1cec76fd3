// cp.async.bulk and cp.reduce.async.bulk of plain memory, and st.async and red.async.
#include <cstring>

#include "executive/emulated/instructions/bulk.h"
#include "executive/emulated/instructions/mbarrier_access.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/launch.h"

namespace ocelot::emulated {
namespace {

using std::uint32_t;
using std::uint64_t;

constexpr uint32_t kBulkAlignment = 16;

void requireCluster(const Lanes& lanes) {
  if (lanes.launch().request.cluster || lanes.cluster().blocks.size() > 1) return;
  lanes.fail(executive::LaunchStatus::IllegalInstruction,
             "this instruction needs a launch with clusters");
}

AccessKind kindOf(const Reduction* reduction) {
  return reduction == nullptr ? AccessKind::Write : AccessKind::Atomic;
}

const Reduction& takeReductionInCluster(Lowerer& in, Type type) {
  const Combiner combiner = takeCombiner(in);
  if (combiner == Combiner::Exch || ptx::isFloat(type)) {
    in.refuse("the operation does not apply to this type in shared memory");
  }
  const bool isWideSum = combiner == Combiner::Add && type == Type::S64;
  return requireReduction(in, combiner, isWideSum ? Type::U64 : type);
}

const Reduction& takeBulkReduction(Lowerer& in, Route route) {
  const Type type = in.takeType();
  if (route == Route::SharedToShared) return takeReductionInCluster(in, type);
  const Combiner combiner = takeCombiner(in);
  if (route != Route::SharedToGlobal || combiner == Combiner::Exch) {
    in.refuse("there is no such bulk reduction");
  }
  const Reduction& reduction = requireReduction(in, combiner, type);
  return type == Type::F32 ? unflushedSingleSum() : reduction;
}

struct BulkCopy {
  enum Source : std::uint8_t { To, From, Size, Barrier, BlockMask };

  BulkForm form;
  const Reduction* reduction;

  AddressSpace toSpace() const {
    return form.signals() ? AddressSpace::Shared : AddressSpace::Global;
  }
  AddressSpace fromSpace() const {
    return form.route == Route::GlobalToShared ? AddressSpace::Global : AddressSpace::Shared;
  }

  void operator()(Lanes& lanes) const {
    if (form.route == Route::SharedToShared) requireCluster(lanes);
    for (const unsigned lane : lanes.each()) issue(lanes, lane);
  }

  void issue(const Lanes& lanes, unsigned lane) const {
    // The hardware ignores the low bits of the size.
    const uint32_t bytes = lanes.source<uint32_t>(Size)[lane] & -kBulkAlignment;
    if (bytes == 0) return;
    const uint64_t address = lanes.source<uint64_t>(To)[lane];
    const uint32_t mask = form.multicasts ? lanes.source<uint32_t>(BlockMask)[lane] & 0xffff : 0;
    const Landing landing = form.signals() ? Landing{address, lanes.source<uint64_t>(Barrier)[lane],
                                                     form.multicasts, mask}
                                           : Landing{};
    const std::byte* const from =
        lanes.locate({fromSpace(), AccessKind::Read, bytes, kBulkAlignment, landing.onlyBarrier()},
                     lane, lanes.source<uint64_t>(From)[lane]);
    const auto write = [from, bytes, reduction = reduction,
                        inShared = form.signals()](std::byte* to) {
      if (from != nullptr) copyOrReduce(to, from, bytes, reduction, inShared);
    };
    const AccessShape shape{toSpace(), kindOf(reduction), bytes, kBulkAlignment};
    if (form.signals()) {
      landLater(lanes, lane, landing, shape, bytes, write);
    } else if (std::byte* const to = lanes.locate(shape, lane, address)) {
      storeLater(lanes, lane, [write, to] { write(to); });
    }
  }
};

// A hint, which never faults.
void lowerBulkPrefetch(Lowerer& in) {
  in.require("L2");
  in.require("global");
  in.takeCacheHints();
  in.address(in.operand(0), AddressSpace::Global);
  in.source(1, Type::U32);
}

void lowerBulkCopy(Lowerer& in) {
  const bool reduces = takeBulkStem(in);
  if (!reduces && in.take("prefetch")) return lowerBulkPrefetch(in);
  const BulkForm form = BulkForm::take(in);
  const BulkCopy copy{form, reduces ? &takeBulkReduction(in, form.route) : nullptr};
  Values sources{takeAddress(in, 0, copy.toSpace()), takeAddress(in, 1, copy.fromSpace()),
                 in.source(2, Type::U32)};
  if (form.signals()) sources.push_back(takeAddress(in, 3, AddressSpace::Shared));
  if (form.multicasts) sources.push_back(in.source(4, Type::B16));
  in.effect({}, sources, copy);
}

// st.async or red.async. The sources are the address, the barrier, and the values.
struct RemoteStore {
  AddressSpace space;
  const Reduction* reduction;
  unsigned valueBytes, count;

  void operator()(Lanes& lanes) const {
    requireCluster(lanes);
    const uint32_t bytes = valueBytes * count;
    const Located barriers = locateMbarriers(lanes, space, lanes.source<uint64_t>(1));
    for (const unsigned lane : lanes.each()) {
      const auto signals = static_cast<uint32_t>(lanes.source<uint64_t>(1)[lane]);
      const Located to =
          Lanes(lanes.warp(), lanes.op(), laneBit(lane))
              .locate({space, kindOf(reduction), bytes, bytes, signals}, lanes.source<uint64_t>(0));
      std::byte* const place = to.pointers[lane];
      if (place != nullptr && !hasLane(to.shared, lane)) {
        lanes.fail(executive::LaunchStatus::IllegalInstruction,
                   "an asynchronous store is not to shared memory");
      }
      std::array<std::byte, 16> data;
      for (std::size_t i = 0; i < count; ++i) {
        const std::byte* const row = lanes.source<std::byte>(2 + i);
        std::memcpy(&data[i * valueBytes], row + std::size_t{lane} * valueBytes, valueBytes);
      }
      const auto work = [place, data, bytes, reduction = reduction] {
        if (place != nullptr) copyOrReduce(place, data.data(), bytes, reduction, true);
      };
      InFlight::signalLater(lanes, barriers.pointers[lane], {work, bytes});
    }
  }
};

void lowerRemoteStore(Lowerer& in) {
  in.require("async");
  if (in.has("mmio") || in.has("release") || in.has("global")) {
    in.refuse("asynchronous stores to global memory need sm_100 or later");
  }
  in.takeMemoryOrder();
  in.require("mbarrier::complete_tx::bytes");
  const bool named = in.takeOneOf({"shared", "shared::cta", "shared::cluster"}).has_value();
  const AddressSpace space = named ? AddressSpace::Shared : AddressSpace::Generic;
  const bool reduces = in.opcode() == Opcode::Red;
  const unsigned count = reduces ? 1 : in.takeVectorLength();
  const Type type = in.takeType(
      {Type::B32, Type::B64, Type::U32, Type::U64, Type::S32, Type::S64, Type::F32, Type::F64});
  if (count * ptx::bytesOf(type) > 16) in.refuse("the vector is wider than 16 bytes");
  Values sources{takeAddress(in, 0, space), takeAddress(in, 2, space)};
  for (const Value value : in.sources(in.operand(1), type, count)) sources.push_back(value);
  const Reduction* const reduction = reduces ? &takeReductionInCluster(in, type) : nullptr;
  in.effect({}, sources, RemoteStore{space, reduction, ptx::bytesOf(type), count});
}

}  // namespace

void registerBulkCopies(Registry& registry) {
  registry.add(Opcode::Cp, lowerBulkCopy, [](const Lowerer& in) {
    return in.has("bulk") && !in.has("tensor") && !in.has("commit_group") && !in.has("wait_group");
  });
  registry.add({Opcode::St, Opcode::Red}, lowerRemoteStore,
               [](const Lowerer& in) { return in.has("async"); });
}

}  // namespace ocelot::emulated
