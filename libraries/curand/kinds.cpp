#include "libraries/curand/kinds.h"

#include "libraries/curand/poisson.h"
#include "libraries/frame/entry.h"

namespace ocelot::libraries::curand {

Kind kindOf(curandRngType_t type) {
  using enum Family;
  using enum Raw;
  constexpr double kNormal = kPoissonIsNormalFrom, kOver8000 = 8000 + 0x1p-40;
  const bool isScrambled =
      type == CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 || type == CURAND_RNG_QUASI_SCRAMBLED_SOBOL64;
  switch (type) {
    case CURAND_RNG_PSEUDO_DEFAULT:
    case CURAND_RNG_PSEUDO_XORWOW: return {Xorwow, Word, Long, 4096, 4096, 2816, kNormal, kNormal};
    case CURAND_RNG_PSEUDO_MRG32K3A:
      return {Mrg32k3a, Residue, Residue, 81920, 4096, 270336, kNormal, kNormal};
    case CURAND_RNG_PSEUDO_PHILOX4_32_10:
      return {Philox, Word, Long, 65536, 65536, 67584, kNormal, kNormal};
    case CURAND_RNG_PSEUDO_MTGP32: return {Mtgp32, Word, Word, 192, 64, 924, 32, kOver8000};
    case CURAND_RNG_PSEUDO_MT19937:
      return {Mt19937, Centred, Centred, 8192, 8192, 0, kNormal, kNormal};
    case CURAND_RNG_QUASI_DEFAULT:
    case CURAND_RNG_QUASI_SOBOL32:
    case CURAND_RNG_QUASI_SCRAMBLED_SOBOL32:
      return {Sobol32, Word, Word, 0, 0, 0, 10, kOver8000, isScrambled};
    case CURAND_RNG_QUASI_SOBOL64:
    case CURAND_RNG_QUASI_SCRAMBLED_SOBOL64:
      return {Sobol64, Word, Long, 0, 0, 0, 0, kNormal, isScrambled};
    case CURAND_RNG_TEST: failUnsupported("CURAND_RNG_TEST");
  }
  fail(CURAND_STATUS_TYPE_ERROR);
}

}  // namespace ocelot::libraries::curand
