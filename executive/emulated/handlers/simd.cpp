#include "executive/emulated/handlers/simd.h"

#include <fmt/core.h>
#include <strings.h>

#include <cstdlib>

#include "support/diagnostics.h"

namespace ocelot::emulated {
namespace {

SimdLevel bestLevel() {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return SimdLevel::Baseline;
  }
  const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd");
  return avx512 ? SimdLevel::Avx512 : SimdLevel::Avx2;
}

SimdLevel chooseLevel() {
  const char* wanted = std::getenv("OCELOT_SIMD");
  if (wanted == nullptr || *wanted == '\0') return bestLevel();
  constexpr std::array kNames{"baseline", "avx2", "avx512"};
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if (strcasecmp(wanted, kNames[i]) != 0) continue;
    const auto level = static_cast<SimdLevel>(i);
    if (level > bestLevel()) throw Error(fmt::format("OCELOT_SIMD: this CPU has no {}", wanted));
    return level;
  }
  throw Error(fmt::format("OCELOT_SIMD is '{}'; it must be baseline, avx2 or avx512", wanted));
}

}  // namespace

SimdLevel simdLevel() {
  static const SimdLevel level = chooseLevel();
  return level;
}

}  // namespace ocelot::emulated
