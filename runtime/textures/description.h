// Checks what the application asks for, and turns it into what the texture unit reads.
#pragma once

#include "executive/texture/descriptor.h"
#include "runtime/api.h"

namespace ocelot::runtime {

texture::Image imageOf(const CUDA_RESOURCE_DESC& resource);
// The view may be null.
texture::Descriptor describeTexture(const CUDA_RESOURCE_DESC& resource,
                                    const CUDA_TEXTURE_DESC& sampling,
                                    const CUDA_RESOURCE_VIEW_DESC* view);
texture::Descriptor describeSurface(const CUDA_RESOURCE_DESC& resource);

// Whether a texture turns the format's integers into fractions, unless told not to.
inline bool isPromotable(texture::Format format) { return format.isInteger() && format.bits < 32; }

// In texels, for a texture of linear memory.
std::size_t mostLinearWidth(texture::Format format);

}  // namespace ocelot::runtime
