#include "executive/device.h"

#include "executive/llvm/llvm_device.h"
#include "support/diagnostics.h"

namespace ocelot::executive {

std::unique_ptr<Device> makeDevice(std::string_view name, DeviceMemory& memory, const Hooks& hooks,
                                   const DeviceOptions& options) {
  if (name == "emulated") return makeEmulatedDevice(memory, hooks, options);
  if (name == "llvm" || name == "auto") {
    using When = jit::Options::When;
    return jit::makeDevice(
        memory, hooks, options,
        jit::configuredOptions(name == "llvm" ? When::AtOnce : When::OnceItPays));
  }
  throw Error("there is no device called " + std::string(name));
}

}  // namespace ocelot::executive
