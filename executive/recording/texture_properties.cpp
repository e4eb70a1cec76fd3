#include "executive/recording/texture_properties.h"

#include <fmt/core.h>

#include <limits>
#include <type_traits>

#include "support/diagnostics.h"
#include "support/text.h"

namespace ocelot::executive {
namespace {

using namespace texture;

constexpr std::int64_t kWord = std::numeric_limits<std::uint32_t>::max();
constexpr std::int64_t kLongestLine = std::int64_t{1} << 30, kLongestSide = 1 << 17;
constexpr std::int64_t kMostLevels = 32, kLargestDetail = 1 << 20;

template <class Enum>
constexpr std::int64_t upTo(Enum last) {
  return static_cast<std::int64_t>(last);
}

// Calls `visit(name, field, least, most)`. Names and values are part of the checkpoints' format.
template <class Visit>
void forEachProperty(Descriptor& object, Visit visit) {
  visit("kind", object.kind, 0, upTo(ObjectKind::Surface));
  Image& image = object.image;
  visit("address", image.address, 0, std::numeric_limits<std::int64_t>::max());
  visit("pitch", image.pitch, 0, kWord);
  visit("width", image.size[0], 0, kLongestLine);
  visit("height", image.size[1], 1, kLongestSide);
  visit("depth", image.size[2], 1, kLongestSide);
  visit("storedLayers", image.storedLayers, 1, kLongestSide);
  visit("geometry", image.geometry, 0, upTo(Geometry::Cubes));
  visit("encoding", image.format.encoding, 0, upTo(Encoding::Srgb));
  visit("bits", image.format.bits, 8, 32);
  visit("channels", image.format.channels, 1, 4);
  visit("firstLevel", image.firstLevel, 0, kMostLevels);
  visit("levels", image.levels, 1, kMostLevels);
  visit("firstLayer", image.firstLayer, 0, kLongestSide);
  visit("layers", image.layers, 1, kLongestSide);
  Sampler& sampler = object.sampler;
  visit("modeX", sampler.modes[0], 0, upTo(AddressMode::Border));
  visit("modeY", sampler.modes[1], 0, upTo(AddressMode::Border));
  visit("modeZ", sampler.modes[2], 0, upTo(AddressMode::Border));
  visit("normalized", sampler.normalized, 0, 1);
  visit("linear", sampler.linear, 0, 1);
  visit("linearLevels", sampler.linearLevels, 0, 1);
  visit("seamless", sampler.seamless, 0, 1);
  visit("anisotropic", sampler.anisotropic, 0, 1);
  visit("blendSlope", sampler.blendSlope, Sampler::kEvenSlope, 8);
  visit("bias", sampler.bias, -kLargestDetail, kLargestDetail);
  visit("lowestDetail", sampler.lowestDetail, 0, kLargestDetail);
  visit("highestDetail", sampler.highestDetail, -kLargestDetail, kLargestDetail);
  visit("borderX", sampler.border[0], 0, kWord);
  visit("borderY", sampler.border[1], 0, kWord);
  visit("borderZ", sampler.border[2], 0, kWord);
  visit("borderW", sampler.border[3], 0, kWord);
}

bool isPossible(const Format& format) {
  if (format.bits == Format::kPackedBits) {
    return format.channels == 4 && format.encoding == Encoding::UnsignedNormalized;
  }
  if (format.channels == 3 || (format.bits != 8 && format.bits != 16 && format.bits != 32)) {
    return false;
  }
  if (format.encoding == Encoding::Srgb) return format.bits == 8;
  return format.isInteger() || format.bits != (format.encoding == Encoding::Float ? 8 : 32);
}

bool isPossible(const Descriptor& object) {
  const Image& image = object.image;
  if (image.size[0] == 0 && image.geometry != Geometry::Buffer) return false;
  const bool cube = isCube(image.geometry);
  if (cube && (image.layers % kCubeFaces != 0 || image.size[0] != image.size[1])) return false;
  // No offset within the image may overflow.
  constexpr double kMostBytes = 0x1p48;
  const double row = std::max<double>(image.pitch, image.tightPitch(image.size[0]));
  return isPossible(image.format) && (cube || !object.sampler.seamless) &&
         image.firstLayer + image.layers <= image.storedLayers &&
         row * image.size[1] * image.size[2] * image.storedLayers < kMostBytes;
}

}  // namespace

std::vector<TextureInfo::Property> propertiesOf(Descriptor object) {
  std::vector<TextureInfo::Property> properties;
  forEachProperty(object, [&](const char* name, auto field, std::int64_t, std::int64_t) {
    properties.push_back({name, static_cast<std::int64_t>(field)});
  });
  return properties;
}

Descriptor descriptorOf(const std::vector<TextureInfo::Property>& properties) {
  Descriptor object;
  for (const TextureInfo::Property& property : properties) {
    bool taken = false;
    forEachProperty(object,
                    [&](const char* name, auto& field, std::int64_t least, std::int64_t most) {
                      if (property.name != name || property.value < least || property.value > most)
                        return;
                      field = static_cast<std::remove_reference_t<decltype(field)>>(property.value);
                      taken = true;
                    });
    if (taken) continue;
    throw Error(fmt::format("a texture has the unknown property {} = {}", printable(property.name),
                            property.value));
  }
  if (!isPossible(object)) throw Error("a texture has an impossible shape or format");
  return object;
}

}  // namespace ocelot::executive
