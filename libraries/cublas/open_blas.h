// Calls OpenBLAS in the type that is being computed.
#pragma once

#include <f77blas.h>

#include "libraries/cublas/operands.h"

// The four forms of a routine, for `compute`.
#define OCELOT_SDCZ(name) s##name##_, d##name##_, c##name##_, z##name##_

namespace ocelot::libraries::blas {

// Before the first computation.
void startOpenBlas(unsigned threads);

// Fortran takes everything by pointer.
class FortranArgument {
 public:
  FortranArgument(Index size, Type) { *static_cast<blasint*>(*this) = static_cast<blasint>(size); }
  FortranArgument(Number value, Type type) { storeNumber(pointer_, type, value); }
  FortranArgument(Held elements, Type) : pointer_(elements.data) {}
  FortranArgument(cublasOperation_t op, Type) { bytes_[0] = "NTCR"[op]; }
  FortranArgument(cublasFillMode_t part, Type) { bytes_[0] = "LU"[part]; }
  FortranArgument(cublasDiagType_t diagonal, Type) { bytes_[0] = "NU"[diagonal]; }
  FortranArgument(cublasSideMode_t side, Type) { bytes_[0] = "LR"[side]; }
  FortranArgument(const FortranArgument&) = delete;

  template <class T>
  operator T*() const {
    return static_cast<T*>(pointer_);
  }

 private:
  alignas(Number) char bytes_[sizeof(Number)];
  void* const pointer_ = bytes_;
};

template <class Single, class Double, class... Arguments>
void compute(Type type, Single* s, Double* d, Single* c, Double* z, Arguments... arguments) {
  if (realOf(type) == CUDA_R_32F) {
    (isComplex(type) ? c : s)(FortranArgument(arguments, type)...);
  } else {
    (isComplex(type) ? z : d)(FortranArgument(arguments, type)...);
  }
}

inline constexpr Index kUnitStep = 1;
inline constexpr Number kOne = 1;

}  // namespace ocelot::libraries::blas
