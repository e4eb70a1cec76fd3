#include "runtime/memory/array_region.h"

namespace ocelot::runtime {

ArrayRegion regionOf(CUarray) { failUnsupported("a copy to or from an array"); }

}  // namespace ocelot::runtime
