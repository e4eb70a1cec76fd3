#pragma once

#include "runtime/code/function.h"

namespace ocelot::runtime {

// The answer of cudaFuncGetAttributes, on the host and in kernels.
cudaFuncAttributes attributesOf(Function& function);

}  // namespace ocelot::runtime
