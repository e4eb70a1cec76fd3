#include "executive/nvidia/array_formats.h"

#include <array>

namespace ocelot::nvidia {
namespace {

using enum texture::Encoding;

struct Row {
  CUarray_format name;
  texture::Format format;  // With 0 channels if it can have 1, 2 or 4.
};

// The first eight are in the order of the view formats.
constexpr auto kRows = std::to_array<Row>({
    {CU_AD_FORMAT_UNSIGNED_INT8, {Unsigned, 8, 0}},
    {CU_AD_FORMAT_SIGNED_INT8, {Signed, 8, 0}},
    {CU_AD_FORMAT_UNSIGNED_INT16, {Unsigned, 16, 0}},
    {CU_AD_FORMAT_SIGNED_INT16, {Signed, 16, 0}},
    {CU_AD_FORMAT_UNSIGNED_INT32, {Unsigned, 32, 0}},
    {CU_AD_FORMAT_SIGNED_INT32, {Signed, 32, 0}},
    {CU_AD_FORMAT_HALF, {Float, 16, 0}},
    {CU_AD_FORMAT_FLOAT, {Float, 32, 0}},
    {CU_AD_FORMAT_UNORM_INT8X1, {UnsignedNormalized, 8, 1}},
    {CU_AD_FORMAT_UNORM_INT8X2, {UnsignedNormalized, 8, 2}},
    {CU_AD_FORMAT_UNORM_INT8X4, {UnsignedNormalized, 8, 4}},
    {CU_AD_FORMAT_UNORM_INT16X1, {UnsignedNormalized, 16, 1}},
    {CU_AD_FORMAT_UNORM_INT16X2, {UnsignedNormalized, 16, 2}},
    {CU_AD_FORMAT_UNORM_INT16X4, {UnsignedNormalized, 16, 4}},
    {CU_AD_FORMAT_SNORM_INT8X1, {SignedNormalized, 8, 1}},
    {CU_AD_FORMAT_SNORM_INT8X2, {SignedNormalized, 8, 2}},
    {CU_AD_FORMAT_SNORM_INT8X4, {SignedNormalized, 8, 4}},
    {CU_AD_FORMAT_SNORM_INT16X1, {SignedNormalized, 16, 1}},
    {CU_AD_FORMAT_SNORM_INT16X2, {SignedNormalized, 16, 2}},
    {CU_AD_FORMAT_SNORM_INT16X4, {SignedNormalized, 16, 4}},
    {CU_AD_FORMAT_UNORM_INT_101010_2, {UnsignedNormalized, texture::Format::kPackedBits, 4}},
});

constexpr std::array<std::uint8_t, 3> kChannelCounts{1, 2, 4};

std::optional<texture::Format> withChannels(texture::Format format, unsigned channels) {
  const bool fits = format.channels != 0 ? channels == format.channels
                                         : channels == 1 || channels == 2 || channels == 4;
  format.channels = static_cast<std::uint8_t>(channels);
  return fits ? std::optional(format) : std::nullopt;
}

}  // namespace

std::optional<texture::Format> findFormat(NamedFormat named) {
  for (const Row& row : kRows) {
    if (row.name == named.name) return withChannels(row.format, named.channels);
  }
  return std::nullopt;
}

std::optional<texture::Format> findFormat(CUresourceViewFormat view) {
  if (view < CU_RES_VIEW_FORMAT_UINT_1X8 || view > CU_RES_VIEW_FORMAT_FLOAT_4X32)
    return std::nullopt;
  const unsigned index = view - CU_RES_VIEW_FORMAT_UINT_1X8;
  return withChannels(kRows[index / kChannelCounts.size()].format,
                      kChannelCounts[index % kChannelCounts.size()]);
}

std::optional<NamedFormat> nameOf(texture::Format format) {
  for (const Row& row : kRows) {
    if (withChannels(row.format, format.channels) == format) {
      return NamedFormat{row.name, format.channels};
    }
  }
  return std::nullopt;
}

std::optional<CUresourceViewFormat> viewNameOf(texture::Format format) {
  for (int number = CU_RES_VIEW_FORMAT_UINT_1X8; number <= CU_RES_VIEW_FORMAT_FLOAT_4X32;
       ++number) {
    const auto view = static_cast<CUresourceViewFormat>(number);
    if (findFormat(view) == format) return view;
  }
  return std::nullopt;
}

}  // namespace ocelot::nvidia
