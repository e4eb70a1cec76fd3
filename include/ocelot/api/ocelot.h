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
#include "ocelot/transforms/Pass.h"

#if __has_include(<cuda_runtime_api.h>)
#include "ocelot/api/texture_references.h"
#endif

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

// Passes run in their order on each module that is first used afterwards. The caller keeps them.
void addPTXPass(::transforms::Pass& pass);
void removePTXPass(::transforms::Pass& pass);
void clearPTXPasses();

void registerPTXModule(std::istream& ptx, const std::string& name);
void unregisterModule(const std::string& name);
// After cudaConfigureCall and cudaSetupArgument, on the same thread.
void launch(const std::string& module, const std::string& kernel);

// Lets cudaBindTexture and the like bind a module's .texref through a textureReference.
// With `normalize`, integer texels are read as floats from 0 or -1 to 1.
void registerTexture(const void* reference, const std::string& module, const std::string& texture,
                     bool normalize);

// Lets PTX call a host function whose parameters and result are numbers or pointers.
void registerExternalFunction(const std::string& name, void* function);
void removeExternalFunction(const std::string& name);
bool isExternalFunction(const std::string& name);

void clearErrors();
// Forgets generators, passes, modules, textures and external functions, and resets every device.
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
