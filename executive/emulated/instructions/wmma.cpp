#include <algorithm>

#include "executive/emulated/instructions/matrix_forms.h"
#include "executive/emulated/lowering/registry.h"

namespace ocelot::emulated {
namespace {

using enum Type;
using matrix::FragmentLayout;
using matrix::Role;
using matrix::Shape;

constexpr std::size_t kMostRegisters = 8;

bool exists(Shape shape, Role role, Type type) {
  const auto among = [&](std::initializer_list<Type> factors, std::initializer_list<Type> sums) {
    return std::ranges::count(role == Role::Sums ? sums : factors, type) != 0;
  };
  switch (shape.k) {
    case 4: return among({F64}, {F64});
    case 8: return among({TF32}, {F32});
    case 16: return among({F16, BF16, U8, S8}, {F16, F32, S32});
    case 32: return among({U4, S4}, {S32});
    default: return among({B1}, {S32});
  }
}

// Takes the layout of a matrix, and says whether it is row-major.
bool takeLayout(Lowerer& in, Role role, Type type) {
  const bool rowMajor = in.requireOneOf({"row", "col"}) == 0;
  if (ptx::bitsOf(type) < 8 && rowMajor != (role == Role::A)) {
    in.refuse("with elements smaller than a byte, A must be .row and B .col");
  }
  return rowMajor;
}

// The sources are the address, the stride, and for a store the fragment.
class TileAccess {
 public:
  TileAccess(FragmentLayout layout, AddressSpace space, AccessKind kind, Type type)
      : layout_(std::move(layout)),
        shape_{space, kind, layout_.runBytes(), layout_.pieceBytes()},
        bits_(ptx::bitsOf(type)) {}

  void operator()(Lanes& lanes) const {
    const Located runs = locateRuns(lanes);
    alignas(64) std::array<std::byte, FragmentLayout::kMostTileBytes> tile;
    const bool stores = shape_.kind == AccessKind::Write;
    if (stores) {
      layout_.store(tile.data(), sourceRows<kMostRegisters>(lanes, 2, layout_.registers()).data());
    }
    for (const unsigned run : EachLane{runs.lanes}) {
      std::byte *const inTile = &tile[run * shape_.bytes], *const inMemory = runs.pointers[run];
      if (inMemory != nullptr) {
        std::memcpy(stores ? inMemory : inTile, stores ? inTile : inMemory, shape_.bytes);
      } else {
        std::memset(inTile, 0, shape_.bytes);
      }
    }
    if (!stores) layout_.load(tile.data(), resultRows<kMostRegisters>(lanes).data());
  }

 private:
  // Each row or column is accessed by one lane.
  Located locateRuns(const Lanes& lanes) const {
    const std::uint64_t start = lanes.source<std::uint64_t>(0)[lanes.first()];
    const std::int64_t stride = lanes.source<std::int32_t>(1)[lanes.first()];
    std::array<std::uint64_t, kWarpSize> addresses;
    for (unsigned run = 0; run < layout_.runs(); ++run) {
      addresses[run] = start + run * (stride * bits_ / 8);
    }
    return Lanes(lanes.warp(), lanes.op(), kAllLanes >> (kWarpSize - layout_.runs()))
        .locate(shape_, addresses.data());
  }

  FragmentLayout layout_;
  AccessShape shape_;
  unsigned bits_;
};

void lowerTransfer(Lowerer& in, Shape shape, bool stores) {
  if (stores) in.require("d");
  const Role role = stores ? Role::Sums : static_cast<Role>(in.requireOneOf({"a", "b", "c"}));
  const Type type = in.takeType();
  if (!exists(shape, role, type)) refuseShape(in, shape, type);
  const FragmentLayout layout(shape, role, type, takeLayout(in, role, type));
  const AddressOperand address = in.address(in.operand(stores ? 0 : 1), in.takeSpace());
  Values sources{in.effectiveAddress(address),
                 in.operandCount() > 2
                     ? in.source(2, S32)
                     : in.constant(layout.runBytes() * 8 / ptx::bitsOf(type), Width::Word)};
  const unsigned count = fragmentRegisters(shape, role, type);
  if (stores) appendAll(sources, fragmentSources(in, 1, type, count));
  acrossWarp(
      in, stores ? Values{} : fragmentResults(in, 0, type, count), std::move(sources),
      TileAccess(layout, address.space, stores ? AccessKind::Write : AccessKind::Read, type));
}

matrix::Product takeProduct(Lowerer& in, Shape shape) {
  const auto types = std::ranges::count_if(in.instruction().modifiers,
                                           [](const auto& modifier) { return !!modifier.type; });
  matrix::Product product{.a = F16, .b = F16};
  if (types == 2) {
    product.d = in.takeType({F16, F32});
    product.c = in.takeType({F16, F32});
  } else {
    takeProductTypes(in, product);
    in.takeType({product.c});
  }
  if (!exists(shape, Role::A, product.a)) refuseShape(in, shape, product.a);
  takeLayout(in, Role::A, product.a);
  takeLayout(in, Role::B, product.b);
  const matrix::Product blocks = blocksOf(shape, product.a);
  product.rowBlocks = blocks.rowBlocks;
  product.columnBlocks = blocks.columnBlocks;
  product.chunks = blocks.chunks;
  if (product.a == TF32) product.steps = matrix::Product::Steps::EachChunk;
  return product;
}

void lowerProduct(Lowerer& in, Shape shape) {
  matrix::Product product = takeProduct(in, shape);
  Values left = fragmentSources(in, 1, product.a, fragmentRegisters(shape, Role::A, product.a));
  Values right = fragmentSources(in, 2, product.b, fragmentRegisters(shape, Role::B, product.b));
  if (shape.isWide()) {
    left.swap(right);
    std::swap(product.a, product.b);
  }
  left.resize(product.aRegisters());
  right.resize(product.bRegisters());
  appendAll(left, right);
  appendAll(left, fragmentSources(in, 3, product.c, product.sumRegisters(product.c)));
  appendProduct(in, product, std::move(left));
}

void lowerWmma(Lowerer& in) {
  enum Operation : std::uint8_t { Load, Store, Mma };
  const unsigned operation = in.requireOneOf({"load", "store", "mma"});
  takeSyncAligned(in);
  const Shape shape = takeShape(in);
  if (operation == Mma) return lowerProduct(in, shape);
  lowerTransfer(in, shape, operation == Store);
}

}  // namespace

void registerWmma(Registry& registry) { registry.add(Opcode::Wmma, lowerWmma); }

}  // namespace ocelot::emulated
