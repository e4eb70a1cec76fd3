#pragma once

#include <string>

namespace ocelot {

// The full path of NVIDIA's libcuda.so.1, or of the file that OCELOT_NVIDIA_DRIVER names. Empty if
// there is none. Ocelot's own library has that name too, so the loader cannot be asked.
std::string findNvidiaDriver();

}  // namespace ocelot
