// What a program that is linked against libocelot can ask of it. See docs/plugins.md.
// A function that fails throws std::runtime_error.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <string>
#include <unordered_map>

#include "ocelot/executive/DeviceProperties.h"
#include "ocelot/trace/TraceGenerator.h"

#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#endif

namespace transforms {
class Pass;
}

namespace ocelot {

class Generator;
class GeneratorServices;
using PointerMap = std::unordered_map<void*, void*>;

#pragma GCC visibility push(default)

// Waits for the current device, then attaches the generator for the next launch, or until it is
// cleared. Launches return only when they have ended meanwhile. The caller keeps the generator.
void addTraceGenerator(Generator& generator, bool persistent = false);
void addTraceGenerator(::trace::TraceGenerator& generator, bool persistent = false);
void clearTraceGenerators();
// What a plugin's generator is given. It starts CUDA.
std::shared_ptr<GeneratorServices> generatorServices();

// The most host threads that work on one launch.
void limitWorkerThreads(unsigned limit = 1024);

void registerPTXModule(std::istream& ptx, const std::string& name);
void unregisterModule(const std::string& name);
// After cudaConfigureCall and cudaSetupArgument, on the same thread.
void launch(const std::string& module, const std::string& kernel);

// Lets PTX call a host function whose parameters and result are numbers or pointers.
void registerExternalFunction(const std::string& name, void* function);
void removeExternalFunction(const std::string& name);
bool isExternalFunction(const std::string& name);

void clearErrors();
// Forgets generators, modules and external functions, and resets every device.
void reset();
// Moves what cudaMalloc has given on one device to another, and tells where each has gone.
PointerMap contextSwitch(unsigned destination, unsigned source);
// -1 is the current device.
void getDeviceProperties(::executive::DeviceProperties& properties, int deviceIndex = -1);

namespace launching {
void configureCall(const unsigned (&grid)[3], const unsigned (&block)[3], std::size_t sharedBytes,
                   void* stream);
bool setupArgument(const void* argument, std::size_t size, std::size_t offset);
}  // namespace launching

#pragma GCC visibility pop

// These have no counterpart: there are no passes over PTX, and CUDA has no texture references.
void addPTXPass(transforms::Pass&) = delete;
void removePTXPass(transforms::Pass&) = delete;
inline void clearPTXPasses() {}
void registerTexture(const void*, const std::string&, const std::string&, bool) = delete;

}  // namespace ocelot

#if __has_include(<cuda_runtime_api.h>)
// CUDA has dropped these, and ocelot::launch needs them.
inline cudaError_t cudaConfigureCall(dim3 grid, dim3 block, std::size_t sharedBytes = 0,
                                     cudaStream_t stream = nullptr) {
  ocelot::launching::configureCall({grid.x, grid.y, grid.z}, {block.x, block.y, block.z},
                                   sharedBytes, stream);
  return cudaSuccess;
}

inline cudaError_t cudaSetupArgument(const void* argument, std::size_t size, std::size_t offset) {
  return ocelot::launching::setupArgument(argument, size, offset) ? cudaSuccess
                                                                  : cudaErrorInvalidValue;
}

template <class T>
cudaError_t cudaSetupArgument(T argument, std::size_t offset) {
  return cudaSetupArgument(&argument, sizeof argument, offset);
}
#endif
