// Part of the original GPU Ocelot's interface. See docs/plugins.md.
#pragma once

#include <cstddef>

namespace executive {

struct DeviceProperties {
  char name[256];
  std::size_t totalMemory;
  unsigned multiprocessorCount;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
  int sharedMemPerBlock, totalConstantMemory, regsPerBlock;
  int SIMDWidth;
  int memPitch, textureAlign;
  int clockRate;  // In kHz.
  int memcpyOverlap, integrated, concurrentKernels, unifiedAddressing;
  int major, minor;
};

}  // namespace executive
