#include "runtime/opengl/pixel_formats.h"

#include <algorithm>

namespace ocelot::runtime::opengl {
namespace {

// clang-format off
#define ROW(internal, array, channels, layout, type) \
  {GL_##internal, {CU_AD_FORMAT_##array, channels}, GL_##layout, GL_##type}

#define NORMALIZED(unsized, of8Bits, of16Bits, channels, layout) \
  ROW(unsized,  UNSIGNED_INT8,  channels, layout, UNSIGNED_BYTE), \
  ROW(of8Bits,  UNSIGNED_INT8,  channels, layout, UNSIGNED_BYTE), \
  ROW(of16Bits, UNSIGNED_INT16, channels, layout, UNSIGNED_SHORT)

// The formats of the fixed pipeline come from extensions, and end in `arb` and `ext`.
#define NUMBERS(base, arb, ext, channels, layout, integerLayout) \
  ROW(base##16F##arb,  HALF,           channels, layout,        HALF_FLOAT), \
  ROW(base##32F##arb,  FLOAT,          channels, layout,        FLOAT), \
  ROW(base##8UI##ext,  UNSIGNED_INT8,  channels, integerLayout, UNSIGNED_BYTE), \
  ROW(base##16UI##ext, UNSIGNED_INT16, channels, integerLayout, UNSIGNED_SHORT), \
  ROW(base##32UI##ext, UNSIGNED_INT32, channels, integerLayout, UNSIGNED_INT), \
  ROW(base##8I##ext,   SIGNED_INT8,    channels, integerLayout, BYTE), \
  ROW(base##16I##ext,  SIGNED_INT16,   channels, integerLayout, SHORT), \
  ROW(base##32I##ext,  SIGNED_INT32,   channels, integerLayout, INT)

constexpr PixelFormat kFormats[] = {
    NORMALIZED(RED,             R8,                R16,                 1, RED),
    NORMALIZED(RG,              RG8,               RG16,                2, RG),
    NORMALIZED(RGBA,            RGBA8,             RGBA16,              4, RGBA),
    NORMALIZED(ALPHA,           ALPHA8,            ALPHA16,             1, ALPHA),
    NORMALIZED(INTENSITY,       INTENSITY8,        INTENSITY16,         1, RED),
    NORMALIZED(LUMINANCE,       LUMINANCE8,        LUMINANCE16,         1, RED),
    NORMALIZED(LUMINANCE_ALPHA, LUMINANCE8_ALPHA8, LUMINANCE16_ALPHA16, 2, LUMINANCE_ALPHA),
    NUMBERS(R,               ,     ,     1, RED,             RED_INTEGER),
    NUMBERS(RG,              ,     ,     2, RG,              RG_INTEGER),
    NUMBERS(RGBA,            ,     ,     4, RGBA,            RGBA_INTEGER),
    NUMBERS(ALPHA,           _ARB, _EXT, 1, ALPHA,           ALPHA_INTEGER),
    NUMBERS(INTENSITY,       _ARB, _EXT, 1, RED,             RED_INTEGER),
    NUMBERS(LUMINANCE,       _ARB, _EXT, 1, RED,             RED_INTEGER),
    NUMBERS(LUMINANCE_ALPHA, _ARB, _EXT, 2, LUMINANCE_ALPHA, LUMINANCE_ALPHA_INTEGER_EXT)};
// clang-format on

}  // namespace

const PixelFormat* findPixelFormat(GLenum internal) {
  const PixelFormat* const found = std::ranges::find(kFormats, internal, &PixelFormat::internal);
  return found != std::end(kFormats) ? found : nullptr;
}

}  // namespace ocelot::runtime::opengl
