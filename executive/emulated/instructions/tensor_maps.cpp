// tensormap.replace and tensormap.cp_fenceproxy.
#include <cstring>

#include "executive/emulated/lowering/registry.h"
#include "executive/tensor/tensor_map.h"

namespace ocelot::emulated {
namespace {

using std::uint64_t;
using tensor::Field;
using tensor::TensorMap;

struct NamedField {
  std::string_view name;
  Field field;
  Type type;
  unsigned count = 0;  // If not 0, an operand says which of this many is meant.
  unsigned codes = 0;  // If not 0, the value is a constant below this.
};

constexpr NamedField kFields[] = {
    {"global_address", Field::Address, Type::B64},
    {"rank", Field::LastDimension, Type::B32},
    {"box_dim", Field::Box, Type::B32, tensor::kMaxRank},
    {"global_dim", Field::Size, Type::B32, tensor::kMaxRank},
    {"global_stride", Field::Stride, Type::B64, tensor::kMaxRank},
    {"element_stride", Field::Step, Type::B32, tensor::kMaxRank},
    {"elemtype", Field::Type, Type::B32, 0, 13},
    {"interleave_layout", Field::Interleave, Type::B32, 0, 3},
    {"swizzle_mode", Field::Swizzle, Type::B32, 0, 4},
    {"fill_mode", Field::FillsWithNan, Type::B32, 0, 2},
};

const NamedField& takeField(Lowerer& in) {
  for (const NamedField& named : kFields) {
    if (in.take(named.name)) return named;
  }
  in.refuse("a tensor map of sm_90a has no such field");
}

AccessShape shapeOfMap(AddressSpace space, AccessKind kind) {
  return {space, kind, TensorMap::kBytes, TensorMap::kAlignment};
}

void lowerReplace(Lowerer& in) {
  in.require("tile");
  in.require("b1024");
  const NamedField& named = takeField(in);
  const AccessShape shape = shapeOfMap(in.takeSpace(), AccessKind::Write);
  in.takeType({named.type});
  const uint64_t index = named.count != 0 ? in.immediate(1) : 0;
  if (named.count != 0 && index >= named.count) in.refuse("a tensor map has no such dimension");
  if (named.codes != 0 && in.immediate(1) >= named.codes) in.refuse("sm_90a has no such value");
  const Values sources{in.effectiveAddress(in.address(in.operand(0), shape.space)),
                       in.source(named.count != 0 ? 2 : 1, named.type)};
  in.effect({}, sources, [&named, shape, index](Lanes& lanes) {
    for (const unsigned lane : lanes.each()) {
      std::byte* const place = lanes.locate(shape, lane, lanes.source<uint64_t>(0)[lane]);
      if (place == nullptr) continue;
      const uint64_t value = named.type == Type::B64 ? lanes.source<uint64_t>(1)[lane]
                                                     : lanes.source<std::uint32_t>(1)[lane];
      TensorMap map = TensorMap::load(place);
      if (named.field == Field::Type) {
        map.setType(static_cast<tensor::ElementType>(value));
      } else {
        map.set(named.field, index, value);
      }
      map.store(place);
    }
  });
}

void lowerCopyAndFence(Lowerer& in) {
  for (const std::string_view word :
       {"global", "shared::cta", "tensormap::generic", "sync", "aligned"}) {
    in.require(word);
  }
  in.takeMemoryOrder();
  if (in.immediate(2) != TensorMap::kBytes) in.refuse("the size must be 128");
  const Values sources{in.effectiveAddress(in.address(in.operand(0), AddressSpace::Global)),
                       in.effectiveAddress(in.address(in.operand(1), AddressSpace::Shared))};
  in.collective({}, sources, in.constant(kAllLanes, Width::Word), [](Lanes& lanes) {
    const unsigned lane = lanes.first();
    const std::byte* const from = lanes.locate(shapeOfMap(AddressSpace::Shared, AccessKind::Read),
                                               lane, lanes.source<uint64_t>(1)[lane]);
    std::byte* const to = lanes.locate(shapeOfMap(AddressSpace::Global, AccessKind::Write), lane,
                                       lanes.source<uint64_t>(0)[lane]);
    if (from != nullptr && to != nullptr) std::memcpy(to, from, TensorMap::kBytes);
  });
}

void lowerTensormap(Lowerer& in) {
  const bool replaces = in.requireOneOf({"replace", "cp_fenceproxy"}) == 0;
  replaces ? lowerReplace(in) : lowerCopyAndFence(in);
}

}  // namespace

void registerTensorMaps(Registry& registry) { registry.add(Opcode::Tensormap, lowerTensormap); }

}  // namespace ocelot::emulated
