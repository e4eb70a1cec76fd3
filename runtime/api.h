// The toolkit's declarations, and the way a call is refused. The model speaks in the driver's
// types; the two APIs give their errors the same numbers.
#pragma once

// Each name then means the symbol that it spells: cuMemAlloc is not cuMemAlloc_v2.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <driver_types.h>

#include <exception>
#include <span>
#include <string_view>
#include <type_traits>

#include "ocelot/trace/basics.h"

namespace ocelot::runtime {

inline constexpr int kCudaVersion = 13000;

// Ends the API call in progress, which returns this status.
struct ApiError : std::exception {
  explicit ApiError(int code) : status(code) {}
  int status;
};

[[noreturn]] void fail(CUresult status);
[[noreturn]] void fail(cudaError_t status);
// Also tells the user why, once for each distinct reason.
[[noreturn]] void fail(CUresult status, std::string_view reason);
// Says "CALL: WHAT is not supported".
[[noreturn]] void failUnsupported(std::string_view what);

template <class Status = CUresult>
void require(bool condition, Status otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) fail(otherwise);
}

// What a pointer argument that may not be null points to.
template <class T>
T& required(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// An array argument, which may be null only if it is empty.
template <class T>
std::span<T> listOf(T* first, std::size_t count) {
  require(first != nullptr || count == 0);
  return {first, count};
}

// Stores a result that the caller may decline with a null pointer.
template <class T>
void storeIfWanted(T* pointer, const std::type_identity_t<T>& value) {
  if (pointer != nullptr) *pointer = value;
}

inline Address addressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline void* pointerTo(Address address) { return reinterpret_cast<void*>(address); }

}  // namespace ocelot::runtime
