#include "trace/host_checkers/answers.h"

#include <algorithm>

namespace ocelot::trace {
namespace {

struct Row {
  std::string_view call;  // Some of its name; empty for any.
  std::string_view runtimeStatus, driverStatus;
  std::string_view hint;

  bool matches(std::string_view name, std::string_view status) const {
    return !status.empty() && (status == runtimeStatus || status == driverStatus) &&
           name.find(call) != std::string_view::npos;
  }
};

constexpr Row kAnswers[] = {
    {"", "cudaErrorNotReady", "CUDA_ERROR_NOT_READY"},
    {"EnablePeerAccess", "cudaErrorPeerAccessAlreadyEnabled",
     "CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED"},
    // The update is a try: the program is to instantiate the graph again.
    {"GraphExecUpdate", "cudaErrorGraphExecUpdateFailure", "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE"},
    {"GetProcAddress", "", "CUDA_ERROR_NOT_FOUND"},
    // How the driver says that an address is ordinary host memory.
    {"cuPointerGetAttribute", "", "CUDA_ERROR_INVALID_VALUE"},
    // How it says that the thread has no context.
    {"cuCtxGetDevice", "", "CUDA_ERROR_INVALID_CONTEXT"},
};

constexpr Row kHints[] = {
    {"Symbol", "cudaErrorInvalidSymbol", "",
     "pass the __device__ or __constant__ variable itself, not its address or its name"},
    {"Memcpy", "cudaErrorInvalidMemcpyDirection", "", "check the cudaMemcpyKind"},
    {"", "cudaErrorInvalidPitchValue", "", "a pitch counts bytes, and is at least the width"},
    {"ElapsedTime", "cudaErrorInvalidResourceHandle", "CUDA_ERROR_INVALID_HANDLE",
     "both events must have been recorded, and made with timing"},
    {"", "cudaErrorInvalidResourceHandle", "CUDA_ERROR_INVALID_HANDLE",
     "the handle may have been destroyed, never created, or made for another device"},
    {"", "cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY",
     "the size may be negative or have overflowed; the device has as much memory as the host"},
    {"", "cudaErrorNotPermitted", "CUDA_ERROR_NOT_PERMITTED",
     "a host function or a callback may not call CUDA"},
    {"", "cudaErrorStreamCaptureUnsupported", "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED",
     "a stream is being captured: allocate and wait before cudaStreamBeginCapture"},
    {"", "", "CUDA_ERROR_INVALID_CONTEXT", "the thread needs a current context"},
};

}  // namespace

bool isAnswer(std::string_view call, std::string_view statusName) {
  return std::ranges::any_of(kAnswers,
                             [&](const Row& row) { return row.matches(call, statusName); });
}

std::string_view hintFor(std::string_view call, std::string_view statusName) {
  const auto* const found =
      std::ranges::find_if(kHints, [&](const Row& row) { return row.matches(call, statusName); });
  return found != std::end(kHints) ? found->hint : "";
}

}  // namespace ocelot::trace
