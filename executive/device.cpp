#include "executive/device.h"

#include "executive/llvm/llvm_device.h"
#include "executive/nvidia/nvidia_device.h"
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
  if (name == "nvidia") {
    try {
      return nvidia::makeDevice(memory, hooks, options);
    } catch (const Error& error) {
      printWarning(
          std::string("the nvidia device is not available, so its kernels are emulated: ") +
          error.what());
      return makeEmulatedDevice(memory, hooks, options);
    }
  }
  throw Error("there is no device called " + std::string(name));
}

}  // namespace ocelot::executive
