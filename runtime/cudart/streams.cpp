#include "runtime/cudart/face.h"

using namespace ocelot::runtime;

OCELOT_API cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return runtimeCall(__func__, [&] { return cuStreamCreate(stream, CU_STREAM_DEFAULT); });
}

OCELOT_API cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return runtimeCall(__func__, [&] { return cuEventCreate(event, CU_EVENT_DEFAULT); });
}
