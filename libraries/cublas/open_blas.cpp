#include "libraries/cublas/open_blas.h"

#include <mutex>
#include <string_view>

extern "C" {

void openblas_set_num_threads(int threads);
const char* __real_getenv(const char* name);

// The linker sends OpenBLAS's questions here.
const char* __wrap_getenv(const char* name) {
  // To be loaded is no reason to start threads.
  if (std::string_view(name) == "OPENBLAS_NUM_THREADS") return "1";
  // Its idle threads would spin for 2^28 cycles, on the cores that the next kernel needs.
  if (std::string_view(name) == "OPENBLAS_THREAD_TIMEOUT") return "18";
  const char* const value = __real_getenv(name);
  if (value != nullptr || std::string_view(name) != "OPENBLAS_CORETYPE") return value;
  // It goes by model numbers, and takes a processor newer than itself for a Pentium 4.
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4")) return "SkylakeX";
  return __builtin_cpu_supports("x86-64-v3") ? "Haswell" : nullptr;
}
}

namespace ocelot::libraries::blas {

void startOpenBlas(unsigned threads) {
  static std::once_flag once;
  std::call_once(once, openblas_set_num_threads, static_cast<int>(threads));
}

}  // namespace ocelot::libraries::blas
