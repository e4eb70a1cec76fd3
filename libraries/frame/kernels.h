// For the parts of a library that must run as device code.
#pragma once

#include <cuda_runtime_api.h>

#include "libraries/frame/entry.h"

// Declares `name` as the text of a file that ocelot_embed_ptx has made.
#define OCELOT_EMBED_PTX(name, file)                                                  \
  asm(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char name[]

namespace ocelot::libraries {

// Launches at least `count` threads, in one dimension, of a kernel that has one parameter.
inline void launchThreads(const void* kernel, std::uint64_t count, const void* argument,
                          cudaStream_t stream, std::size_t sharedBytes = 0) {
  constexpr unsigned kThreads = 256;
  const auto blocks = static_cast<unsigned>((count + kThreads - 1) / kThreads);
  void* arguments[] = {const_cast<void*>(argument)};
  requireCuda(cudaLaunchKernel(kernel, blocks, kThreads, arguments, sharedBytes, stream));
}

}  // namespace ocelot::libraries
