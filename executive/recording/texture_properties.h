// A texture's descriptor as named numbers, which do not depend on how it is laid out here.
#pragma once

#include <vector>

#include "executive/texture/descriptor.h"
#include "ocelot/trace/launch_recorder.h"

namespace ocelot::executive {

std::vector<TextureInfo::Property> propertiesOf(texture::Descriptor object);
// A property that is missing has its default. Throws Error unless the result is safe to use.
texture::Descriptor descriptorOf(const std::vector<TextureInfo::Property>& properties);

}  // namespace ocelot::executive
