// The border between the C faces and the model. No exception crosses it.
#pragma once

#include <cstdint>
#include <type_traits>

#include "runtime/api.h"

#define OCELOT_API extern "C" [[gnu::visibility("default")]]

namespace ocelot::runtime {

enum class Face : std::uint8_t { Runtime, Driver };

// The API call that a thread is in. If one entry point calls another, the outer one counts.
struct CallState {
  const char* name = nullptr;
  Face face = Face::Driver;
  bool perThreadStream = false;  // The null stream is the thread's own, not the legacy one.
  bool inCallback = false;       // A stream is running the application's function.
  bool statusIsHidden = false;   // It is a <<<>>> launch.
  cudaError_t lastError = cudaSuccess;
};
CallState& thisCall();

// What cudaGetLastError and cudaPeekAtLastError see.
cudaError_t readLastError(const char* name);

inline void forbidInCallback() { require(!thisCall().inCallback, CUDA_ERROR_NOT_PERMITTED); }

namespace detail {

int enter(const char* name, Face face, int (*run)(const void*), const void* body);

template <class Body>
int run(const void* body) {
  if constexpr (std::is_void_v<std::invoke_result_t<const Body&>>) {
    (*static_cast<const Body*>(body))();
    return 0;
  } else {
    return (*static_cast<const Body*>(body))();
  }
}

}  // namespace detail

// Runs the body of an entry point, which returns nothing or a status, or throws.
template <class Body>
CUresult driverCall(const char* name, const Body& body) {
  return static_cast<CUresult>(detail::enter(name, Face::Driver, detail::run<Body>, &body));
}

// Also starts the machine, and keeps a failure as the thread's last error.
template <class Body>
cudaError_t runtimeCall(const char* name, const Body& body) {
  return static_cast<cudaError_t>(detail::enter(name, Face::Runtime, detail::run<Body>, &body));
}

}  // namespace ocelot::runtime
