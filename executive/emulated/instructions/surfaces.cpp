// suld, sust and sured.
#include <fmt/core.h>

#include <cstring>

#include "executive/emulated/instructions/reductions.h"
#include "executive/emulated/instructions/texture_operands.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/texture/surface.h"

namespace ocelot::emulated {
namespace {

using executive::LaunchStatus;
using texture::Descriptor;
using texture::Format;
using texture::Image;

enum class Boundary : std::uint8_t { Trap, Clamp, Zero };

// How an instruction finds its bytes.
struct Addressing {
  texture::Geometry geometry;
  Boundary boundary;
  AccessKind kind;
  bool formatted;           // Then x counts accesses, not bytes.
  std::uint32_t bytes = 0;  // 0 for one texel of the surface.

  // Calls `visit(lane, place, format)` for each lane. The place is null if there is none.
  template <class Visit>
  void forEachPlace(const Lanes& lanes, Visit visit) const {
    forEachObject(lanes, texture::ObjectKind::Surface,
                  [&](const Descriptor& object, LaneMask group) {
                    const Located located = locate(lanes, object.image, group);
                    for (const unsigned lane : EachLane{group}) {
                      visit(lane, hasLane(located.lanes, lane) ? located.pointers[lane] : nullptr,
                            object.image.format);
                    }
                  });
  }

 private:
  Located locate(const Lanes& lanes, const Image& image, LaneMask group) const {
    if (!canAccess(geometry, image.geometry)) {
      warnOfMismatch();
      return {};
    }
    const std::uint32_t size = bytes != 0 ? bytes : image.format.bytes();
    std::array<Address, kWarpSize> addresses{};
    LaneMask inside = 0;
    for (const unsigned lane : EachLane{group}) {
      const texture::SurfaceAccess access = accessOf(lanes, lane, size);
      if (const auto address = addressInSurface(image, access, boundary == Boundary::Clamp)) {
        addresses[lane] = *address;
        inside |= laneBit(lane);
      } else if (boundary == Boundary::Trap) {
        failInLane(lanes, lane, LaunchStatus::IllegalAddress, describeMiss(image, access));
      }
    }
    if (inside == 0) return {};
    return Lanes(lanes.warp(), lanes.op(), inside)
        .locate({AddressSpace::Global, kind, size}, addresses.data());
  }

  texture::SurfaceAccess accessOf(const Lanes& lanes, unsigned lane, std::uint32_t size) const {
    const auto at = [&](unsigned axis) {
      const unsigned index = ObjectSources::firstCoordinate(geometry) + axis;
      return axis < dimensionsOf(geometry) ? lanes.source<std::int32_t>(index)[lane] : 0;
    };
    const std::int64_t x = std::int64_t{at(0)} * (formatted ? size : 1);
    if (x % size != 0) {
      failInLane(
          lanes, lane, LaunchStatus::MisalignedAddress,
          fmt::format("misaligned surface access of {} bytes at x = {} (x counts bytes)", size, x));
    }
    const std::uint32_t layer =
        isLayered(geometry) ? lanes.source<std::uint32_t>(ObjectSources::kLayer)[lane] : 0;
    return {size, x, at(1), at(2), layer};
  }

  static std::string describeMiss(const Image& image, const texture::SurfaceAccess& access) {
    return fmt::format(
        "access of {} bytes at ({}, {}, {}) of layer {} is outside a surface of {} bytes x {} x {} "
        "with {} layer(s)",
        access.bytes, access.x, access.y, access.z, access.layer,
        image.size[0] * image.format.bytes(), image.size[1], image.size[2], image.layers);
  }
};

Addressing takeAddressing(Lowerer& in, AccessKind kind) {
  const texture::Geometry geometry = takeGeometry(in);
  const auto boundary = static_cast<Boundary>(in.requireOneOf({"trap", "clamp", "zero"}));
  return {geometry, boundary, kind, in.requireOneOf({"b", "p"}) == 1};
}

// The values that a load or store moves.
struct Elements {
  unsigned length;
  Type type;
  std::size_t bytes;  // Of each.

  explicit Elements(Lowerer& in)
      : length(in.takeVectorLength()), type(in.takeType()), bytes(ptx::bytesOf(type)) {
    if (bytes > 8 || length > 4 || bytes * length > 16) in.refuse("the access is too wide");
  }
};

std::uint64_t sourceBits(const Lanes& lanes, unsigned index, unsigned lane, std::size_t bytes) {
  return bytes == 8 ? lanes.source<std::uint64_t>(index)[lane]
                    : lanes.source<std::uint32_t>(index)[lane];
}

void lowerSuld(Lowerer& in) {
  Addressing addressing = takeAddressing(in, AccessKind::Read);
  if (addressing.formatted) in.refuse("a load from a surface cannot be formatted");
  in.takeOneOf({"ca", "cg", "cs", "cv"});
  const Elements elements(in);
  addressing.bytes = elements.bytes * elements.length;
  const auto load = [addressing, elements](Lanes& lanes) {
    addressing.forEachPlace(lanes, [&](unsigned lane, const std::byte* place, Format) {
      for (unsigned i = 0; i < elements.length; ++i) {
        std::uint64_t bits = 0;
        if (place != nullptr) std::memcpy(&bits, place + i * elements.bytes, elements.bytes);
        if (elements.bytes == 8) {
          lanes.result<std::uint64_t>(i)[lane] = bits;
        } else {
          lanes.result<std::uint32_t>(i)[lane] = static_cast<std::uint32_t>(bits);
        }
      }
    });
  };
  const ObjectSources sources(in, in.operand(1), addressing.geometry, Type::S32);
  in.effect(in.results(in.operand(0), elements.type, elements.length), sources.values, load).polls =
      true;
}

void lowerSust(Lowerer& in) {
  Addressing addressing = takeAddressing(in, AccessKind::Write);
  in.takeOneOf({"wb", "cg", "cs", "wt"});
  const Elements elements(in);
  if (addressing.formatted && elements.bytes != 4)
    in.refuse("a formatted store takes 32-bit values");
  if (!addressing.formatted) addressing.bytes = elements.bytes * elements.length;
  ObjectSources sources(in, in.operand(0), addressing.geometry, Type::S32);
  const unsigned first = sources.add(in.sources(in.operand(1), elements.type, elements.length));
  in.effect({}, sources.values, [addressing, elements, first](Lanes& lanes) {
    addressing.forEachPlace(lanes, [&](unsigned lane, std::byte* place, Format format) {
      if (place == nullptr) return;
      texture::Texel texel{};
      for (unsigned i = 0; i < elements.length; ++i) {
        const std::uint64_t bits = sourceBits(lanes, first + i, lane, elements.bytes);
        texel[i] = static_cast<std::uint32_t>(bits);
        if (!addressing.formatted) std::memcpy(place + i * elements.bytes, &bits, elements.bytes);
      }
      if (addressing.formatted) format.store(place, format.encode(texel));
    });
  });
}

// In the formatted form, the surface says whether the numbers have a sign.
const Reduction& reductionFor(Lowerer& in, Combiner combiner, Type type, bool formatIsSigned) {
  const bool bitwise = combiner == Combiner::And || combiner == Combiner::Or;
  const bool withSign = formatIsSigned && combiner != Combiner::Add;
  if (type == Type::B32 && !bitwise) type = withSign ? Type::S32 : Type::U32;
  if (type == Type::B64 && !bitwise) type = withSign ? Type::S64 : Type::U64;
  return requireReduction(in, combiner, type);
}

void lowerSured(Lowerer& in) {
  Addressing addressing = takeAddressing(in, AccessKind::Atomic);
  const Combiner combiner = takeCombiner(in);
  const Type type = in.takeType({Type::B32, Type::U32, Type::S32, Type::B64, Type::U64, Type::S64});
  addressing.bytes = ptx::bytesOf(type);
  const std::array reductions{&reductionFor(in, combiner, type, false),
                              &reductionFor(in, combiner, type, true)};
  ObjectSources sources(in, in.operand(0), addressing.geometry, Type::S32);
  const unsigned operand = sources.add(in.sources(in.operand(1), type, 1));
  in.effect({}, sources.values, [addressing, reductions, operand](Lanes& lanes) {
    addressing.forEachPlace(lanes, [&](unsigned lane, std::byte* place, Format format) {
      if (place == nullptr) return;
      const Reduction& reduction =
          *reductions[format.encoding == texture::Encoding::Signed ? 1 : 0];
      reduction.update(place, sourceBits(lanes, operand, lane, addressing.bytes), false);
    });
  });
}

}  // namespace

void registerSurfaces(Registry& registry) {
  registry.add(Opcode::Suld, lowerSuld);
  registry.add(Opcode::Sust, lowerSust);
  registry.add(Opcode::Sured, lowerSured);
}

}  // namespace ocelot::emulated
