// cp.async.bulk.tensor and cp.reduce.async.bulk.tensor.
#include <cstring>
#include <memory>
#include <string>

#include "executive/emulated/instructions/bulk.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/memory/device_memory.h"
#include "executive/semantics/half.h"
#include "executive/tensor/box.h"

namespace ocelot::emulated {
namespace {

using executive::LaunchStatus;
using std::uint32_t;
using std::uint64_t;
using tensor::ElementType;
using tensor::Field;
using tensor::kChunkBytes;
using tensor::TensorMap;

constexpr uint32_t kBoxAlignment = 128;
constexpr std::uint16_t kNanFill = 0x7ff7;  // Repeated, it is a NaN in every format.

void roundToTf32(std::byte* place, uint32_t bytes) {
  using namespace semantics;
  for (uint32_t& word : std::span(reinterpret_cast<uint32_t*>(place), bytes / 4)) {
    word = (kF32.isNan(word) ? kTF32.nan() : shiftRounding(word, kTF32Padding)) << kTF32Padding;
  }
}

// A box whose rows have been found in global memory.
struct LocatedBox {
  struct Row {
    std::byte* place;  // Of the byte at `begin`.
    uint32_t begin, end;
  };

  std::vector<Row> rows;
  uint32_t rowBytes, pitch, span;
  uint32_t sharedOffset;  // A swizzle depends on the address, not on the place in the box.
  std::uint16_t fill;
  bool roundsToTf32;

  // Calls visit(row, offset in the row, offset in the box, bytes) for each unbroken piece.
  template <class Visit>
  void forEachPiece(Visit visit) const {
    uint32_t start = sharedOffset;
    for (const Row& row : rows) {
      if (span == kChunkBytes) {
        visit(row, 0, start - sharedOffset, rowBytes);
      } else {
        for (uint32_t offset = 0; offset < rowBytes; offset += kChunkBytes) {
          visit(row, offset, tensor::swizzled(start + offset, span) - sharedOffset, kChunkBytes);
        }
      }
      start += pitch;
    }
  }

  // The part of a piece that is in the tensor, as offsets in the row.
  static std::pair<uint32_t, uint32_t> clip(const Row& row, uint32_t offset, uint32_t bytes) {
    return {std::max(offset, row.begin), std::min(offset + bytes, row.end)};
  }

  void load(std::byte* box) const {
    forEachPiece([&](const Row& row, uint32_t offset, uint32_t inBox, uint32_t bytes) {
      std::byte* const to = box + inBox;
      const auto [begin, end] = clip(row, offset, bytes);
      if (begin == offset && end == offset + bytes && !roundsToTf32) {
        std::memcpy(to, row.place + (offset - row.begin), bytes);
        return;
      }
      std::fill_n(reinterpret_cast<std::uint16_t*>(to), bytes / 2, fill);
      if (begin >= end) return;
      std::memcpy(to + (begin - offset), row.place + (begin - row.begin), end - begin);
      if (roundsToTf32) roundToTf32(to + (begin - offset), end - begin);
    });
  }

  void store(const std::byte* box, const Reduction* reduction) const {
    forEachPiece([&](const Row& row, uint32_t offset, uint32_t inBox, uint32_t bytes) {
      const auto [begin, end] = clip(row, offset, bytes);
      if (begin >= end) return;
      copyOrReduce(row.place + (begin - row.begin), box + inBox + (begin - offset), end - begin,
                   reduction, false);
    });
  }
};

// Null if the hardware has none.
const Reduction* reductionFor(Combiner combiner, ElementType element) {
  const bool isBitwise = combiner <= Combiner::Xor;
  switch (element) {
    case ElementType::U32: return findReduction(combiner, isBitwise ? Type::B32 : Type::U32);
    case ElementType::S32: return findReduction(combiner, isBitwise ? Type::B32 : Type::S32);
    case ElementType::U64: return findReduction(combiner, isBitwise ? Type::B64 : Type::U64);
    case ElementType::S64: return findReduction(combiner, Type::S64);
    case ElementType::F16: return findReduction(combiner, Type::F16);
    case ElementType::BF16: return findReduction(combiner, Type::BF16);
    case ElementType::F32: return combiner == Combiner::Add ? &unflushedSingleSum() : nullptr;
    case ElementType::F32Ftz: return findReduction(combiner, Type::F32);
    case ElementType::F64: return findReduction(combiner, Type::F64);
    default: return nullptr;
  }
}

std::optional<TensorMap> readMap(const Lanes& lanes, unsigned lane, uint64_t address) {
  if (executive::inWindow(address, executive::kSharedWindow) ||
      executive::inWindow(address, executive::kLocalWindow)) {
    lanes.fail(LaunchStatus::IllegalAddress,
               "a tensor map must be in global or constant memory, or be a __grid_constant__");
  }
  const std::byte* const place = lanes.locate(
      {AddressSpace::Generic, AccessKind::Read, TensorMap::kBytes, TensorMap::kAlignment}, lane,
      address);
  if (place == nullptr) return std::nullopt;
  const TensorMap map = TensorMap::load(place);
  if (const std::string_view flaw = map.flaw(); !flaw.empty()) {
    lanes.fail(LaunchStatus::IllegalInstruction, "the tensor map is invalid: " + std::string(flaw));
  }
  return map;
}

LocatedBox::Row locateRow(const Lanes& lanes, unsigned lane, const tensor::Row& row,
                          AccessKind kind, uint32_t signals) {
  if (row.begin >= row.end) return {};
  uint32_t bytes = row.end - row.begin;
  // A store writes whole chunks, also past a row's end. Past the allocation's that does no harm.
  if (kind != AccessKind::Read && bytes % kChunkBytes != 0) {
    const auto padded = static_cast<uint32_t>(executive::alignUp(bytes, kChunkBytes));
    if (lanes.launch().memory.resolve(row.address, padded) != nullptr) bytes = padded;
  }
  std::byte* const place =
      lanes.locate({AddressSpace::Global, kind, bytes, kChunkBytes, signals}, lane, row.address);
  if (place == nullptr) return {};
  return {place, row.begin, row.begin + bytes};
}

class TensorCopy {
 public:
  // Takes the modifiers.
  TensorCopy(Lowerer& in, bool reduces, bool prefetches) {
    in.require("tensor");
    shape_.rank = in.requireOneOf({"1d", "2d", "3d", "4d", "5d"}) + 1;
    if (!prefetches) form_ = BulkForm::take(in);
    shape_.isStore = !form_.signals();
    if (form_.route == Route::SharedToShared) in.refuse("a tensor must be in global memory");
    shape_.isIm2col = !in.take("tile") && in.take(shape_.isStore ? "im2col_no_offs" : "im2col");
    if (shape_.isIm2col && shape_.rank < 3) in.refuse("im2col needs at least 3 dimensions");
    if (reduces) combiner_ = takeCombiner(in);
    if (reduces && (!shape_.isStore || combiner_ == Combiner::Exch)) {
      in.refuse("there is no such tensor reduction");
    }
  }

  // The sources, in the order of `Source`.
  Values takeOperands(Lowerer& in) const {
    const Value none = in.constant(0, Width::Double);
    Values sources{takeAddress(in, shape_.isStore ? 1 : 0, AddressSpace::Shared),
                   shape_.isStore ? none : takeAddress(in, 2, AddressSpace::Shared),
                   in.constant(0, Width::Word)};
    const Values tensor = takeTensor(in, shape_.isStore ? 0 : 1, 3);
    sources.insert(sources.end(), tensor.begin(), tensor.end());
    if (form_.multicasts) sources[BlockMask] = in.source(hasOffsets() ? 4 : 3, Type::B16);
    return sources;
  }

  // The map, the coordinates and any filter offsets.
  Values takeTensor(Lowerer& in, std::size_t index, std::size_t offsetsIndex) const {
    Operand map = in.operand(index);
    if (map.kind != Operand::Kind::Address || map.elements.size() != 2) {
      in.refuse("a tensor is written as [map, {coordinates}]");
    }
    Values values = in.sources(map.elements.back(), Type::S32, shape_.rank);
    map.elements.pop_back();
    values.insert(values.begin(), in.effectiveAddress(in.address(map, AddressSpace::Generic)));
    if (hasOffsets()) {
      const Values offsets = in.sources(in.operand(offsetsIndex), Type::B16, shape_.rank - 2);
      values.insert(values.end(), offsets.begin(), offsets.end());
    }
    return values;
  }

  void operator()(Lanes& lanes) const {
    for (const unsigned lane : lanes.each()) {
      const auto map = readMap(lanes, lane, lanes.source<uint64_t>(Map)[lane]);
      // Without a map there is no telling how many bytes the barrier waits for.
      if (!map && !shape_.isStore)
        lanes.fail(LaunchStatus::IllegalAddress, "there is no tensor map");
      if (map) issue(lanes, lane, *map);
    }
  }

 private:
  enum Source : std::uint8_t { Box, Barrier, BlockMask, Map, Coordinates };

  bool hasOffsets() const { return shape_.isIm2col && !shape_.isStore; }

  Landing landingOf(const Lanes& lanes, unsigned lane) const {
    return {lanes.source<uint64_t>(Box)[lane], lanes.source<uint64_t>(Barrier)[lane],
            form_.multicasts, lanes.source<uint32_t>(BlockMask)[lane] & 0xffff};
  }

  tensor::BoxWalk walkOf(const Lanes& lanes, unsigned lane, const TensorMap& map) const {
    tensor::BoxRequest request = shape_;
    for (unsigned i = 0; i < request.rank; ++i) {
      request.start[i] = lanes.source<std::int32_t>(Coordinates + i)[lane];
    }
    for (unsigned i = 0; hasOffsets() && i < request.rank - 2; ++i) {
      request.filterOffsets[i] = lanes.source<uint32_t>(Coordinates + request.rank + i)[lane];
    }
    if (const std::string_view objection = objectionTo(map, request); !objection.empty()) {
      lanes.fail(LaunchStatus::IllegalInstruction, objection);
    }
    const tensor::BoxWalk walk(map, request);
    if (walk.rowCount() * walk.pitch() > lanes.warp().sharedSize) {
      lanes.fail(LaunchStatus::IllegalAddress,
                 "the box of the tensor map is larger than the block's shared memory");
    }
    return walk;
  }

  std::shared_ptr<const LocatedBox> locateBox(const Lanes& lanes, unsigned lane,
                                              const TensorMap& map) const {
    tensor::BoxWalk walk = walkOf(lanes, lane, map);
    const auto box = std::make_shared<LocatedBox>();
    box->rowBytes = walk.rowBytes();
    box->pitch = walk.pitch();
    box->span = map.swizzleSpan();
    box->sharedOffset = lanes.source<uint64_t>(Box)[lane] & kSharedOffsetMask;
    box->fill = map.get(Field::FillsWithNan) != 0 ? kNanFill : 0;
    box->roundsToTf32 = map.get(Field::RoundsToTf32) != 0;
    const AccessKind kind = !shape_.isStore ? AccessKind::Read
                            : combiner_     ? AccessKind::Atomic
                                            : AccessKind::Write;
    box->rows.resize(walk.rowCount());
    const uint32_t signals = shape_.isStore ? 0 : landingOf(lanes, lane).onlyBarrier();
    for (LocatedBox::Row& row : box->rows) row = locateRow(lanes, lane, walk.next(), kind, signals);
    return box;
  }

  void issue(const Lanes& lanes, unsigned lane, const TensorMap& map) const {
    const Reduction* const reduction = combiner_ ? reductionFor(*combiner_, map.type()) : nullptr;
    if (combiner_ && reduction == nullptr) {
      lanes.fail(LaunchStatus::IllegalInstruction,
                 "the reduction does not apply to the type of the tensor map");
    }
    const auto box = locateBox(lanes, lane, map);
    const auto rowCount = static_cast<uint32_t>(box->rows.size());
    const auto extent = static_cast<uint32_t>(executive::alignUp(rowCount * box->pitch, box->span));
    const AccessShape shape{AddressSpace::Shared,
                            shape_.isStore ? AccessKind::Read : AccessKind::Write, extent,
                            kBoxAlignment};
    const uint64_t address = lanes.source<uint64_t>(Box)[lane];
    if (!shape_.isStore) {
      landLater(lanes, lane, landingOf(lanes, lane), shape, rowCount * box->rowBytes,
                [box](std::byte* place) { box->load(place); });
    } else if (const std::byte* const place = lanes.locate(shape, lane, address)) {
      storeLater(lanes, lane, [box, place, reduction] { box->store(place, reduction); });
    }
  }

  BulkForm form_{Route::GlobalToShared, false};
  tensor::BoxRequest shape_;
  std::optional<Combiner> combiner_;
};

void lowerTensorCopy(Lowerer& in) {
  const bool reduces = takeBulkStem(in);
  const bool prefetches = in.take("prefetch");
  const TensorCopy copy(in, reduces, prefetches);
  if (prefetches) {
    in.require("L2");
    in.require("global");
    in.takeCacheHints();
    copy.takeTensor(in, 0, 1);
  } else {
    in.effect({}, copy.takeOperands(in), copy);
  }
}

}  // namespace

void registerTensorCopies(Registry& registry) {
  registry.add(Opcode::Cp, lowerTensorCopy, [](const Lowerer& in) { return in.has("tensor"); });
}

}  // namespace ocelot::emulated
