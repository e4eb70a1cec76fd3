#pragma once

#include "runtime/api.h"

// After the header that says how the toolkit's are to be read.
#include "executive/nvidia/array_formats.h"

namespace ocelot::runtime {

using nvidia::NamedFormat;

// These fail for what is no format, and say so if it is one that is not supported.
texture::Format formatOf(NamedFormat named);
texture::Format formatOf(CUresourceViewFormat view);

}  // namespace ocelot::runtime
