// tex, tld4, txq, suq and istypep.
#include "executive/emulated/handlers/simd.h"
#include "executive/emulated/instructions/texture_operands.h"
#include "executive/emulated/instructions/texture_rows.h"
#include "executive/emulated/lowering/function_lowering.h"
#include "executive/emulated/lowering/registry.h"
#include "executive/emulated/machine/access_watch.h"
#include "executive/memory/device_memory.h"
#include "executive/semantics/half.h"
#include "executive/texture/reader.h"
#include "ocelot/trace/launch_info.h"

namespace ocelot::emulated {
namespace {

using texture::Descriptor;
using texture::Geometry;
using texture::ObjectKind;
using texture::Texel;

// From an address to the end of its allocation. Empty if there is none.
std::span<const std::byte> bytesFrom(const Lanes& lanes, Address address) {
  const executive::DeviceMemory& memory = lanes.launch().memory;
  const executive::PageTable::Entry& page = memory.pages(lanes.launch().info.device).at(address);
  if (const std::byte* const bytes = page.locate(address, 1)) {
    return {bytes, page.begin + page.size - address};
  }
  if (memory.isDeviceAddress(address)) return {};
  const auto registered = memory.find(address);
  const std::uint64_t size = registered ? registered->address + registered->size - address : 0;
  const std::byte* const bytes = memory.resolve(address, size);
  return {bytes, bytes != nullptr ? size : 0};
}

// The effect of tex and tld4. The numbers are indices of sources, and 0 where there is none.
struct TextureRead {
  Geometry geometry;
  bool integerCoordinates = false;
  std::optional<unsigned> gatheredChannel;
  unsigned level = 0, gradients = 0, offsets = 0;

  void operator()(Lanes& lanes) const {
    forEachObject(lanes, ObjectKind::Texture, [&](const Descriptor& object, LaneMask group) {
      if (gradients != 0 && object.sampler.anisotropic) {
        failInLane(
            lanes, firstLane(group), executive::LaunchStatus::Failure,
            "anisotropic filtering (maxAnisotropy above 1, with gradients) is not supported");
      }
      if (canRead(geometry, integerCoordinates, object.image.geometry)) {
        return readGroup(lanes, object, group);
      }
      warnOfMismatch();
      for (const unsigned lane : EachLane{group}) deliver(lanes, lane, {});
    });
  }

 private:
  static void deliver(const Lanes& lanes, unsigned lane, const Texel& texel) {
    for (unsigned i = 0; i < texel.size(); ++i) lanes.result<std::uint32_t>(i)[lane] = texel[i];
  }

  // A level or gradients make no difference to an image with one level, unless it is a fetch.
  bool readAtOnce(const Lanes& lanes, RowRequest request, LaneMask group) const {
    if (gatheredChannel || offsets != 0) return false;
    const unsigned first = ObjectSources::firstCoordinate(geometry);
    if (integerCoordinates) {
      if (level != 0 || geometry != Geometry::Line) return false;
      request.index = lanes.source<std::uint32_t>(first);
    }
    for (unsigned axis = 0; axis < dimensionsOf(geometry); ++axis) {
      request.point[axis] = lanes.source<float>(first + axis);
    }
    if (isLayered(geometry)) request.layer = lanes.source<std::uint32_t>(ObjectSources::kLayer);
    TexelRows channels;
    if (!readRows(request, channels)) return false;
    static constexpr TexelRows::value_type kZeros{};
    for (unsigned i = 0; i < channels.size(); ++i) {
      const auto& row = i < request.texture.image.format.channels ? channels[i] : kZeros;
      if (group == kAllLanes) {
        std::memcpy(lanes.result<std::uint32_t>(i), row.data(), sizeof row);
      } else {
        blendRow(lanes.result<std::uint32_t>(i), row.data(), ~group);
      }
    }
    return true;
  }

  void readGroup(const Lanes& lanes, const Descriptor& object, LaneMask group) const {
    const std::span<const std::byte> bytes = bytesFrom(lanes, object.image.address);
    if (readAtOnce(lanes, {object, bytes}, group)) return;
    texture::Reader reader(object, bytes);
    for (const unsigned lane : EachLane{group}) {
      deliver(lanes, lane,
              integerCoordinates ? fetch(reader, lanes, lane)
                                 : sample(reader, object.image, lanes, lane));
      if (const std::optional<Address> missed = reader.takeMiss()) {
        lanes.fault(FaultKind::OutOfBounds,
                    {AddressSpace::Global, AccessKind::Read, object.image.format.bytes()}, lane,
                    *missed);
      }
    }
  }

  template <class T>
  std::array<T, 3> axes(const Lanes& lanes, unsigned first, unsigned lane) const {
    const unsigned count = dimensionsOf(geometry);
    const auto at = [&](unsigned axis) {
      return axis < count ? lanes.source<T>(first + axis)[lane] : T{};
    };
    return {at(0), at(1), at(2)};
  }

  std::uint32_t layerOf(const Lanes& lanes, unsigned lane) const {
    return isLayered(geometry) ? lanes.source<std::uint32_t>(ObjectSources::kLayer)[lane] : 0;
  }

  // Only the low bits of an offset reach the hardware. It sees a line as a plane, and takes the
  // next bits of its one offset for the second.
  texture::Indices offsetOf(const Lanes& lanes, unsigned lane) const {
    if (offsets == 0) return {};
    const unsigned unused = gatheredChannel ? 26 : 28;
    texture::Indices offset = axes<std::int32_t>(lanes, offsets, lane);
    if (geometry == Geometry::Line && !integerCoordinates) offset[1] = offset[0] >> 4;
    for (std::int32_t& component : offset) component = component << unused >> unused;
    return offset;
  }

  Texel fetch(texture::Reader& reader, const Lanes& lanes, unsigned lane) const {
    const auto at = axes<std::uint32_t>(lanes, ObjectSources::firstCoordinate(geometry), lane);
    texture::Indices moved = offsetOf(lanes, lane);
    for (unsigned i = 0; i < at.size(); ++i) moved[i] = static_cast<std::int32_t>(at[i] + moved[i]);
    return reader.fetch(
        moved, layerOf(lanes, lane),
        level != 0 ? std::optional(lanes.source<std::uint32_t>(level)[lane]) : std::nullopt);
  }

  Texel sample(texture::Reader& reader, const texture::Image& image, const Lanes& lanes,
               unsigned lane) const {
    texture::Request request{axes<float>(lanes, ObjectSources::firstCoordinate(geometry), lane),
                             offsetOf(lanes, lane), layerOf(lanes, lane)};
    if (gatheredChannel) return reader.gather(request, *gatheredChannel);
    if (level != 0) request.detail = texture::detailFromLevel(lanes.source<float>(level)[lane]);
    if (gradients != 0 && image.levels > 1) {
      request.detail =
          detailFromGradients(image, request.point,
                              {axes<float>(lanes, gradients, lane),
                               axes<float>(lanes, gradients + dimensionsOf(geometry), lane)});
    }
    return reader.sample(request);
  }
};

// Tells the hooks which elements of a line are fetched. Any fault is for the fetch to report.
void watchFetch(Lanes& lanes) {
  forEachObject(lanes, ObjectKind::Texture, [&](const Descriptor& object, LaneMask group) {
    const texture::Image& image = object.image;
    if (image.geometry != Geometry::Buffer) return;
    const std::uint32_t bytes = image.format.bytes();
    const std::uint64_t count =
        std::min<std::uint64_t>(image.size[0], bytesFrom(lanes, image.address).size() / bytes);
    const auto* indices =
        lanes.source<std::uint32_t>(ObjectSources::firstCoordinate(Geometry::Line));
    Addresses addresses{};
    for (const unsigned lane : EachLane{group}) {
      addresses[lane] = image.address + std::uint64_t{indices[lane]} * bytes;
      if (indices[lane] >= count) group &= ~laneBit(lane);
    }
    watchAccess(Lanes(lanes.warp(), lanes.op(), group),
                {AddressSpace::Global, AccessKind::Read, bytes, 1}, addresses.data());
  });
}

std::uint32_t toHalf(std::uint32_t bits) {
  return semantics::narrow<semantics::kF16>(std::bit_cast<float>(bits));
}

// The unit always gives four 32-bit values. Halves are made from those.
void emitRead(Lowerer& in, const TextureRead& read, Values sources, Type type) {
  const bool hasPredicate = in.operand(0).kind == Operand::Kind::Pair;
  const Operand& destination = hasPredicate ? in.operand(0).elements[0] : in.operand(0);
  const bool packed = type == Type::F16x2, halves = packed || type == Type::F16;
  in.require(packed ? "v2" : "v4");
  const Values results = in.results(destination, type, packed ? 2 : 4);
  Values words;
  for (unsigned i = 0; i < 4; ++i) words.push_back(halves ? in.temporary(Width::Word) : results[i]);
  if (read.geometry == Geometry::Line && read.integerCoordinates && read.level == 0 &&
      read.offsets == 0 &&
      overlap(in.function().linker().watchedEvents(), Events::GlobalAccesses)) {
    in.effect({}, sources, watchFetch);
  }
  in.effect(words, std::move(sources), read);
  const auto pair = [](std::uint32_t low, std::uint32_t high) {
    return toHalf(low) | toHalf(high) << 16;
  };
  for (std::size_t i = 0; halves && i < results.size(); ++i) {
    const Value high = packed ? words[2 * i + 1] : in.constant(0, Width::Word);
    in.perLane(pair, results[i], words[packed ? 2 * i : i], high);
  }
  // No memory is sparse, so every texel is resident.
  if (hasPredicate) {
    in.perLane([] { return true; }, in.result(in.operand(0).elements[1], Type::Pred));
  }
}

// The offsets and the value to compare depths with, both optional. No texture object can turn the
// comparison on, so a GPU ignores that value.
void takeLastOperands(Lowerer& in, std::size_t next, TextureRead& read, ObjectSources& sources) {
  if (next < in.operandCount() && in.operand(next).kind == Operand::Kind::Vector) {
    if (isCube(read.geometry)) in.refuse("a cubemap takes no offsets");
    read.offsets = sources.addAxes(in.operand(next++), Type::S32);
  }
  if (next < in.operandCount()) in.source(next, Type::F32);
}

void lowerTex(Lowerer& in) {
  TextureRead read{takeGeometry(in)};
  const Type type = in.takeType({Type::U32, Type::S32, Type::F32, Type::F16, Type::F16x2});
  const Type coordinates = in.takeType({Type::S32, Type::F32});
  read.integerCoordinates = coordinates == Type::S32;
  if (read.integerCoordinates && (isCube(read.geometry) || in.has("grad"))) {
    in.refuse("cubemaps and gradients need floating-point coordinates");
  }
  ObjectSources sources(in, in.operand(1), read.geometry, coordinates);
  std::size_t next = 2;
  if (in.take("level")) {
    read.level = sources.add({in.source(next++, coordinates)});
  } else if (in.take("grad")) {
    read.gradients = sources.addAxes(in.operand(next++), Type::F32);
    sources.addAxes(in.operand(next++), Type::F32);
  } else {
    in.take("base");
  }
  takeLastOperands(in, next, read, sources);
  emitRead(in, read, std::move(sources.values), type);
}

void lowerTld4(Lowerer& in) {
  TextureRead read{takeGeometry(in)};
  read.gatheredChannel = in.requireOneOf({"r", "g", "b", "a"});
  const Type type = in.takeType({Type::U32, Type::S32, Type::F32});
  ObjectSources sources(in, in.operand(1), read.geometry, in.takeType({Type::F32}));
  takeLastOperands(in, 2, read, sources);
  emitRead(in, read, std::move(sources.values), type);
}

void lowerQuery(Lowerer& in) {
  const std::optional<unsigned> axis = in.takeOneOf({"width", "height", "depth"});
  if (!axis) in.refuse("as on a GPU, an object answers only .width, .height and .depth");
  const ObjectKind kind = in.opcode() == Opcode::Txq ? ObjectKind::Texture : ObjectKind::Surface;
  const Type type = in.takeType({Type::B32});
  const Value level = in.take("level") ? in.source(2, Type::U32) : in.constant(0, Width::Word);
  const auto query = [kind, axis = *axis](Lanes& lanes) {
    forEachObject(lanes, kind, [&](const Descriptor& object, LaneMask group) {
      for (const unsigned lane : EachLane{group}) {
        lanes.result<std::uint32_t>(0)[lane] =
            querySize(object, axis, lanes.source<std::uint32_t>(1)[lane]);
      }
    });
  };
  in.effect({in.result(0, type)}, {handleIn(in, in.operand(1)), level}, query);
}

// A reference has its type in its top bits. An object is none of the three.
void lowerIstypep(Lowerer& in) {
  const Type type = in.takeType({Type::TexRef, Type::SamplerRef, Type::SurfRef});
  const unsigned bit = 61 + static_cast<unsigned>(type) - static_cast<unsigned>(Type::TexRef);
  in.perLane([bit](std::uint64_t handle) { return (handle >> bit & 1) != 0; },
             in.result(0, Type::Pred), in.source(1, Type::U64));
}

}  // namespace

void registerTextures(Registry& registry) {
  registry.add(Opcode::Tex, lowerTex);
  registry.add(Opcode::Tld4, lowerTld4);
  registry.add({Opcode::Txq, Opcode::Suq}, lowerQuery);
  registry.add(Opcode::Istypep, lowerIstypep);
}

}  // namespace ocelot::emulated
