// The driver's names for the formats of texels.
#pragma once

#include <optional>

#include "executive/texture/format.h"
#include "runtime/api.h"

namespace ocelot::runtime {

struct NamedFormat {
  CUarray_format name;
  unsigned channels;
};

// These fail for what is no format, and say so if it is one that is not supported.
texture::Format formatOf(NamedFormat named);
texture::Format formatOf(CUresourceViewFormat view);

// Nothing if no array can have the format.
std::optional<NamedFormat> nameOf(texture::Format format);

}  // namespace ocelot::runtime
