#include "libraries/frame/entry.h"

#include <cuda_runtime_api.h>

#include <exception>
#include <new>
#include <utility>

namespace ocelot::libraries {
namespace {

struct Failure : std::exception {
  Failure(int code, std::string why) : status(code), reason(std::move(why)) {}
  int status;
  std::string reason;
};

LibraryStatus statusOf(int code, std::string reason) {
  return {code, kStatuses.nameOf(code), std::move(reason)};
}

}  // namespace

void fail(int status, std::string reason) { throw Failure(status, std::move(reason)); }

void failUnsupported(std::string_view what) {
  fail(kStatuses.notSupported, std::string(what) + " is not supported");
}

int enter(const char* name, void (*run)(const void*), const void* body) {
  return runLibraryCall(name, [&] {
    try {
      run(body);
      return LibraryStatus{};
    } catch (const Failure& failure) {
      return statusOf(failure.status, failure.reason);
    } catch (const std::bad_alloc&) {
      return statusOf(kStatuses.outOfMemory, "out of memory");
    } catch (const std::exception& error) {
      return statusOf(kStatuses.internalError, error.what());
    }
  });
}

void requireCuda(int error) {
  if (error == cudaSuccess) return;
  fail(kStatuses.executionFailed, cudaGetErrorString(static_cast<cudaError_t>(error)));
}

void submit(CUstream_st* stream, std::function<void(LibraryWork&)> work) {
  requireCuda(submitLibraryWork(stream, std::move(work)));
}

}  // namespace ocelot::libraries
