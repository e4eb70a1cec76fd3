// The border between a library's C functions and its code. No exception crosses it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "ocelot/library.h"

#define OCELOT_API extern "C" [[gnu::visibility("default")]]

namespace ocelot::libraries {

// The statuses that the frame needs. Each library defines kStatuses.
struct Statuses {
  int notSupported, outOfMemory, executionFailed, internalError;
  std::string_view (*nameOf)(int status);
};
extern const Statuses kStatuses;

// Ends the call in progress with this status. If there is a reason, the user is told
// "CALL: REASON".
[[noreturn]] void fail(int status, std::string reason = {});
// Says "CALL: WHAT is not supported".
[[noreturn]] void failUnsupported(std::string_view what);

inline void require(bool condition, int otherwise, const char* reason = "") {
  if (!condition) fail(otherwise, reason);
}

// Runs the body of an entry point, and returns 0 or the status that it fails with.
int enter(const char* name, void (*run)(const void*), const void* body);
template <class Body>
int enter(const char* name, const Body& body) {
  return enter(name, [](const void* given) { (*static_cast<const Body*>(given))(); }, &body);
}

// These fail with `executionFailed`. The first takes the result of a call of the CUDA runtime.
void requireCuda(int error);
void submit(CUstream_st* stream, std::function<void(LibraryWork&)> work);

// LibraryWork::reach, for elements of one type. The box counts bytes.
template <class T>
T* reach(LibraryWork& work, std::string_view name, OperandUse use, const Box& box) {
  return reinterpret_cast<T*>(work.reach({name, box, use, alignof(T)}));
}

// The same for consecutive elements.
template <class T>
T* reach(LibraryWork& work, std::string_view name, OperandUse use, T* first, std::uint64_t count) {
  return reach<T>(work, name, use,
                  {reinterpret_cast<Address>(first), sizeof(T), count, 1, sizeof(T)});
}

}  // namespace ocelot::libraries
