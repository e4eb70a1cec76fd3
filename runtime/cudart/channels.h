#pragma once

#include "runtime/cudart/face.h"
#include "runtime/textures/formats.h"

namespace ocelot::runtime {

// Fails with cudaErrorInvalidChannelDescriptor.
NamedFormat driverFormOf(const cudaChannelFormatDesc& channels);
cudaChannelFormatDesc channelsOf(NamedFormat named);

}  // namespace ocelot::runtime
