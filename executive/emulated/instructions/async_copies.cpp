// cp.async, and the groups of both it and the bulk copies.
#include "executive/emulated/handlers/address_forms.h"
#include "executive/emulated/instructions/in_flight.h"
#include "executive/emulated/lowering/function_lowering.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/emulated/machine/access_watch.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/synchronization_events.h"

namespace ocelot::emulated {
namespace {

using std::uint32_t;
using std::uint64_t;

// The sources of the step.
enum Source : std::uint8_t { To, From, SourceBytes };

// The common case, for all lanes at once: whole pieces from one allocation. False if it is not
// that.
bool issueWholeCopies(const Lanes& lanes, uint32_t bytes) {
  const Warp& warp = lanes.warp();
  const uint64_t *const to = lanes.source<uint64_t>(To), *const from = lanes.source<uint64_t>(From);
  const uint32_t* const sourceBytes = lanes.source<uint32_t>(SourceBytes);
  const Reach shared = sharedReach(warp, lanes.op(), bytes);
  const Reach global = reachAround(warp, lanes.op(), from[lanes.first()], bytes, false);
  const auto unusual = orOverLanes<uint64_t>(lanes.active(), [&](unsigned lane) -> uint64_t {
    return uint64_t{to[lane] - shared.start > shared.last} |
           uint64_t{from[lane] - global.start > global.last} |
           ((to[lane] | from[lane]) & (bytes - 1)) | (sourceBytes[lane] ^ bytes);
  });
  if (unusual != 0 || shared.base == nullptr || global.base == nullptr) return false;

  if (lanes.launch().hooks.wants(Events::Accesses)) {
    watchAccess(lanes, {AddressSpace::Global, AccessKind::Read, bytes}, from);
    watchAccess(lanes, {AddressSpace::Shared, AccessKind::Write, bytes}, to);
  }
  SmallCopies& copies = InFlight::ofWarp(lanes).copies.issue(lanes.active());
  copies.bytes = bytes;
  copies.sourceBytes.fill(bytes);
  std::byte* const sharedBase = warp.shared;
  OCELOT_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    copies.destinations[lane] = sharedBase + to[lane];
    copies.sources[lane] = global.base + (from[lane] - global.start);
  }
  return true;
}

void issueAnyCopies(const Lanes& lanes, uint32_t bytes) {
  const uint64_t* const from = lanes.source<uint64_t>(From);
  SmallCopies copies{{}, {}, {}, static_cast<std::uint8_t>(bytes)};
  LaneMask whole = 0;
  for (const unsigned lane : lanes.each()) {
    // Of a size that is too large, the hardware keeps the low bits.
    const uint32_t given = lanes.source<uint32_t>(SourceBytes)[lane], part = given & (bytes - 1);
    if (part != 0) {
      copies.sources[lane] =
          lanes.locate({AddressSpace::Global, AccessKind::Read, part, bytes}, lane, from[lane]);
      if (copies.sources[lane] != nullptr) copies.sourceBytes[lane] = part;
    } else if (given != 0) {
      whole |= laneBit(lane);
    }
  }
  const Lanes readers(lanes.warp(), lanes.op(), whole);
  const Located sources = readers.locate({AddressSpace::Global, AccessKind::Read, bytes}, from);
  for (const unsigned lane : readers.each()) {
    copies.sources[lane] = sources.pointers[lane];
    if (copies.sources[lane] != nullptr) copies.sourceBytes[lane] = bytes;
  }
  const Located to =
      lanes.locate({AddressSpace::Shared, AccessKind::Write, bytes}, lanes.source<uint64_t>(To));
  copies.destinations = to.pointers;
  LaneMask issuing = 0;
  for (const unsigned lane : lanes.each()) {
    if (to.pointers[lane] != nullptr) issuing |= laneBit(lane);
  }
  InFlight::ofWarp(lanes).copies.issue(issuing) = copies;
}

Value takeSourceBytes(Lowerer& in, uint32_t bytes) {
  if (in.operandCount() < 4) return in.constant(bytes, Width::Word);
  const Operand& given = in.operand(3);
  const bool isPredicate = given.kind == Operand::Kind::Register &&
                           in.function().body().registers[given.index].type == Type::Pred;
  if (!isPredicate) return in.source(given, Type::U32);
  const Value size = in.temporary(Width::Word);
  in.perLane([bytes](bool ignored) { return ignored ? 0 : bytes; }, size,
             in.source(given, Type::Pred));
  return size;
}

void lowerCopy(Lowerer& in) {
  in.require("async");
  const bool bypassesL1 = in.requireOneOf({"ca", "cg"}) == 1;
  in.requireOneOf({"shared", "shared::cta"});
  in.require("global");
  in.takeCacheHints();
  const uint64_t size = in.immediate(2);
  if (size != 16 && (bypassesL1 || (size != 4 && size != 8))) {
    in.refuse("the size must be 16, or with .ca also 4 or 8");
  }
  const auto bytes = static_cast<uint32_t>(size);
  const Values sources{in.effectiveAddress(in.address(in.operand(0), AddressSpace::Shared)),
                       in.effectiveAddress(in.address(in.operand(1), AddressSpace::Global)),
                       takeSourceBytes(in, bytes)};
  in.effect({}, sources, [bytes, issueWhole = forThisCpu<issueWholeCopies>()](Lanes& lanes) {
    if (!issueWhole(lanes, bytes)) issueAnyCopies(lanes, bytes);
  });
}

using Action = AsyncGroupEvent::Action;

template <auto Queue, Completion Kind>
void lowerCommitOrWait(Lowerer& in, Action wait) {
  if (in.take("commit_group")) {
    in.effect({}, {}, [](Lanes& lanes) {
      (InFlight::ofWarp(lanes).*Queue).commit(lanes.active());
      announce(lanes, &Generator::asyncGroup, Kind, Action::Commit, 0U);
    });
    return;
  }
  in.require("wait_group");
  in.effect({}, {}, [wait, allowed = static_cast<uint32_t>(in.immediate(0))](Lanes& lanes) {
    (InFlight::ofWarp(lanes).*Queue).wait(lanes.active(), allowed);
    announce(lanes, &Generator::asyncGroup, Kind, wait, allowed);
  });
}

void lowerGroupOperation(Lowerer& in) {
  in.require("async");
  if (in.take("bulk")) {
    // A bulk copy reads and writes in one step, so waiting for the first waits for both.
    const bool forReads = in.has("wait_group") && in.take("read");
    lowerCommitOrWait<&InFlight::WarpQueues::bulk, Completion::BulkGroup>(
        in, forReads ? Action::WaitForReads : Action::Wait);
  } else if (in.take("wait_all")) {
    in.effect({}, {}, [](Lanes& lanes) {
      GroupQueue<SmallCopies>& copies = InFlight::ofWarp(lanes).copies;
      copies.completeFirst(copies.issued(), lanes.active());
      for (const Action action : {Action::Commit, Action::Wait})
        announce(lanes, &Generator::asyncGroup, Completion::CopyGroup, action, 0U);
    });
  } else {
    lowerCommitOrWait<&InFlight::WarpQueues::copies, Completion::CopyGroup>(in, Action::Wait);
  }
}

}  // namespace

void registerAsyncCopies(Registry& registry) {
  registry.add(Opcode::Cp, lowerCopy);
  registry.add(Opcode::Cp, lowerGroupOperation, [](const Lowerer& in) {
    return in.has("commit_group") || in.has("wait_group") || in.has("wait_all");
  });
}

}  // namespace ocelot::emulated
