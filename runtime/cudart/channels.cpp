#include "runtime/cudart/channels.h"

#include <algorithm>
#include <array>

namespace ocelot::runtime {
namespace {

using texture::Encoding;
using texture::Format;

// The normalised kinds come in the order 8X1, 8X2, 8X4, 16X1, 16X2, 16X4.
cudaChannelFormatKind kindOf(Format format) {
  const int offset = (format.bits == 16 ? 3 : 0) + format.channels / 2;
  if (format.bits == Format::kPackedBits) return cudaChannelFormatKindUnsignedNormalized1010102;
  switch (format.encoding) {
    case Encoding::Unsigned: return cudaChannelFormatKindUnsigned;
    case Encoding::Signed: return cudaChannelFormatKindSigned;
    case Encoding::Float: return cudaChannelFormatKindFloat;
    case Encoding::SignedNormalized:
      return static_cast<cudaChannelFormatKind>(cudaChannelFormatKindSignedNormalized8X1 + offset);
    default:
      return static_cast<cudaChannelFormatKind>(cudaChannelFormatKindUnsignedNormalized8X1 +
                                                offset);
  }
}

std::array<int, 4> bitsOf(Format format) {
  std::array<int, 4> bits{};
  for (unsigned i = 0; i < format.channels; ++i) bits[i] = static_cast<int>(format.channel(i).bits);
  return bits;
}

}  // namespace

NamedFormat driverFormOf(const cudaChannelFormatDesc& channels) {
  if (channels.f == cudaChannelFormatKindNV12) failUnsupported("the NV12 format");
  if (channels.f >= cudaChannelFormatKindUnsignedBlockCompressed1 &&
      channels.f <= cudaChannelFormatKindUnsignedBlockCompressed7SRGB) {
    failUnsupported("a block-compressed format");
  }
  const std::array bits{channels.x, channels.y, channels.z, channels.w};
  const auto count = static_cast<std::uint8_t>(bits.size() - std::ranges::count(bits, 0));
  for (const Encoding encoding : {Encoding::Unsigned, Encoding::Signed, Encoding::Float,
                                  Encoding::UnsignedNormalized, Encoding::SignedNormalized}) {
    const Format format{encoding, static_cast<std::uint8_t>(channels.x), count};
    const std::optional<NamedFormat> named = nvidia::nameOf(format);
    if (named && kindOf(format) == channels.f && bitsOf(format) == bits) return *named;
  }
  fail(cudaErrorInvalidChannelDescriptor);
}

cudaChannelFormatDesc channelsOf(NamedFormat named) {
  const Format format = formatOf(named);
  const auto [x, y, z, w] = bitsOf(format);
  return {x, y, z, w, kindOf(format)};
}

}  // namespace ocelot::runtime

OCELOT_API cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                       cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}
