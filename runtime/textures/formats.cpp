#include "runtime/textures/formats.h"

namespace ocelot::runtime {

texture::Format formatOf(NamedFormat named) {
  if (const auto format = nvidia::findFormat(named)) return *format;
  if (named.name >= CU_AD_FORMAT_BC1_UNORM && named.name <= CU_AD_FORMAT_BC7_UNORM_SRGB) {
    failUnsupported("a block-compressed format");
  }
  if (named.name > CU_AD_FORMAT_BC7_UNORM_SRGB && named.name < CU_AD_FORMAT_UNORM_INT8X1) {
    failUnsupported("a YUV format");
  }
  fail(CUDA_ERROR_INVALID_VALUE);
}

texture::Format formatOf(CUresourceViewFormat view) {
  if (const auto format = nvidia::findFormat(view)) return *format;
  require(view >= CU_RES_VIEW_FORMAT_UNSIGNED_BC1 && view <= CU_RES_VIEW_FORMAT_UNSIGNED_BC7);
  failUnsupported("a block-compressed view");
}

}  // namespace ocelot::runtime
