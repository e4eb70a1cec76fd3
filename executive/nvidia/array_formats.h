// The driver's names for the formats of texels.
#pragma once

#include <cuda.h>

#include <optional>

#include "executive/texture/format.h"

namespace ocelot::nvidia {

struct NamedFormat {
  CUarray_format name;
  unsigned channels;
};

// These give nothing for a format that Ocelot's arrays cannot have.
std::optional<texture::Format> findFormat(NamedFormat named);
std::optional<texture::Format> findFormat(CUresourceViewFormat view);
std::optional<NamedFormat> nameOf(texture::Format format);
std::optional<CUresourceViewFormat> viewNameOf(texture::Format format);

}  // namespace ocelot::nvidia
