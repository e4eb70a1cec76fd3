#include "executive/device.h"

#include "support/diagnostics.h"

namespace ocelot::executive {

std::unique_ptr<Device> makeDevice(std::string_view name, DeviceMemory& memory, const Hooks& hooks,
                                   const DeviceOptions& options) {
  if (name == "emulated") return makeEmulatedDevice(memory, hooks, options);
  throw Error("there is no device called " + std::string(name));
}

}  // namespace ocelot::executive
