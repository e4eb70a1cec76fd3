#pragma once

#include "libraries/cublas/operands.h"

// cublasXt.h would bring in cublas_v2.h, whose macros take the names of the legacy functions.
#define CUBLAS_V2_H_
#include <cublasXt.h>

namespace ocelot::libraries::blas {

// Of cuBLAS, of cuBLAS-XT, and of cuBLASLt, which also takes the first's.
struct Handle {
  // Fails unless it is live.
  static Handle& of(const void* handle);

  // Reads one that is on the host.
  Scalar scalar(const char* name, Data data) const;
  // Runs the work for each item of a batch, in this handle's stream.
  void submit(Type computed, Index items, std::function<void(Operands&)> work) const;
  void submit(Type computed, std::function<void(Operands&)> work) const {
    submit(computed, 1, std::move(work));
  }
  // For work that gives one number. The host waits for a result that is its own.
  void submitFor(Data result, Type computed, std::function<Number(Operands&)> work) const;

  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointerMode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t mathMode = CUBLAS_DEFAULT_MATH;

  // These change nothing on a CPU, but can be read back.
  cublasAtomicsMode_t atomicsMode = CUBLAS_ATOMICS_NOT_ALLOWED;
  int smCountTarget = 0;
  cublasEmulationStrategy_t emulationStrategy = CUBLAS_EMULATION_STRATEGY_DEFAULT;
  int tileSize = 1024;
  cublasXtPinnedMemMode_t pinning = CUBLASXT_PINNING_DISABLED;
};

// For cuBLAS-XT, whose operands may be anywhere.
Data locate(Data data);

// The state of the legacy API, which has no handles.
Handle& legacyHandle();
void noteLegacyStatus(int status);

}  // namespace ocelot::libraries::blas
