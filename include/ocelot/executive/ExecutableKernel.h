// Part of the original GPU Ocelot's interface. See docs/plugins.md.
#pragma once

#include <string>

#include "ocelot/executive/DeviceProperties.h"
#include "ocelot/ir/Dim3.h"

namespace executive {

struct Device {
  const DeviceProperties& properties() const { return description; }

  DeviceProperties description;
};

// A launch. It lasts until TraceGenerator::finish returns.
struct ExecutableKernel {
  const ir::Dim3& gridDim() const { return grid; }
  const ir::Dim3& blockDim() const { return block; }
  unsigned registerCount() const { return registers; }
  unsigned sharedMemorySize() const { return staticSharedBytes; }
  unsigned externSharedMemorySize() const { return dynamicSharedBytes; }
  unsigned totalSharedMemorySize() const { return allSharedBytes; }
  unsigned localMemorySize() const { return localBytes; }
  unsigned constMemorySize() const { return constantBytes; }
  unsigned argumentMemorySize() const { return argumentBytes; }

  std::string name;  // Mangled.
  Device* device;
  ir::Dim3 grid, block;
  unsigned registers, staticSharedBytes, dynamicSharedBytes, allSharedBytes;
  unsigned localBytes, constantBytes, argumentBytes;
};

}  // namespace executive
