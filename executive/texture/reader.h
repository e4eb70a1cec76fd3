#pragma once

#include <optional>
#include <span>
#include <utility>

#include "executive/texture/detail.h"
#include "executive/texture/filter.h"

namespace ocelot::texture {

using Indices = std::array<std::int32_t, 3>;

// Coordinates that an instruction does not have are 0.
struct Request {
  Vector point{};
  Indices offset{};
  std::uint32_t layer = 0;
  std::int32_t detail = kFinestDetail;
};

// Whether an instruction can read an image. If not, the GPU gives zeros.
bool canRead(Geometry instruction, bool hasIntegerCoordinates, Geometry image);

// Reads one texture as the texture unit does. It needs the default floating-point mode.
class Reader {
 public:
  // `bytes` is all the valid memory from the image's address on, which may be too little.
  Reader(const Descriptor& texture, std::span<const std::byte> bytes);

  Texel sample(const Request& request);
  // One channel of each of the four texels that a linear filter would take.
  Texel gather(const Request& request, unsigned channel);
  // With integer coordinates there is no filter, no address mode and no bias. A place outside
  // the image is clamped if a level is given, and otherwise reads as zeros.
  Texel fetch(const Indices& at, std::uint32_t layer, std::optional<std::uint32_t> level);

  // The address of a texel beyond `bytes`, if one was needed since the last call. It was read as 0.
  std::optional<Address> takeMiss() { return std::exchange(miss_, std::nullopt); }

 private:
  // A request's place, with a cube's face chosen.
  struct Place {
    std::array<double, 3> point;
    Indices offset;
    std::int32_t slice;
  };

  Place placeOf(const Request& request) const;
  std::int32_t firstSliceOf(std::uint32_t layer) const;
  std::int32_t clampDetail(std::int32_t detail) const;
  Level levelAt(std::uint32_t index) const { return index == 0 ? first_ : image_.level(index); }

  Span unconfinedSpan(const Level& level, const Place& place, unsigned axis, bool linear) const;
  Span span(const Level& level, const Place& place, unsigned axis, bool linear) const;
  Texel load(const Level& level, std::int32_t x, std::int32_t y, std::int32_t slice);

  // Fills one quad, or two for a volume, and gives their end.
  Quad* collect(Quad* quads, const Level& level, const Place& place, std::uint32_t weight);
  void fill(Quad& quad, const Level& level, const Span& x, const Span& y, std::int32_t slice);
  // Gives the index of the tap that lies beyond a corner of the cube, where there is no texel.
  std::optional<unsigned> fillSeamless(Quad& quad, const Level& level, const Place& place,
                                       std::uint32_t weight);

  const Image& image_;
  const Sampler& sampler_;
  std::span<const std::byte> bytes_;
  Level first_;
  std::uint32_t texelBytes_;
  std::optional<Address> miss_;
};

}  // namespace ocelot::texture
