#include "runtime/call.h"

#include <fmt/core.h>

#include <mutex>
#include <new>
#include <set>
#include <string>

#include "ocelot/trace/generator.h"
#include "ocelot/trace/host_events.h"
#include "runtime/machine.h"
#include "runtime/symbols.h"
#include "support/diagnostics.h"

namespace ocelot::runtime {
namespace {

void explainOnce(std::string_view reason) {
  constexpr std::size_t kMostRemembered = 1024;
  static std::mutex mutex;
  static auto& said = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (said.size() == kMostRemembered) said.clear();
  if (said.emplace(reason).second) printError(reason);
}

int runGuarded(int (*run)(const void*), const void* body) {
  try {
    if (thisCall().face == Face::Runtime) Machine::start();
    return Machine::started() ? run(body) : CUDA_ERROR_NOT_INITIALIZED;
  } catch (const ApiError& error) {
    return error.status;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    explainOnce(fmt::format("{}: {}", thisCall().name, error.what()));
    return CUDA_ERROR_UNKNOWN;
  }
}

}  // namespace

void fail(CUresult status) { throw ApiError(status); }
void fail(cudaError_t status) { throw ApiError(status); }

void fail(CUresult status, std::string_view reason) {
  explainOnce(reason);
  fail(status);
}

void failUnsupported(std::string_view what) {
  fail(CUDA_ERROR_NOT_SUPPORTED, fmt::format("{}: {} is not supported", thisCall().name, what));
}

int refuseSymbol(const char* name) {
  CallState& call = thisCall();
  explainOnce(fmt::format("{} is not supported", call.name != nullptr ? call.name : name));
  if (std::string_view(name).find("cuda") != std::string_view::npos) {
    call.lastError = cudaErrorNotSupported;
  }
  return CUDA_ERROR_NOT_SUPPORTED;
}

CallState& thisCall() {
  static thread_local CallState state;
  return state;
}

int detail::enter(const char* name, Face face, int (*run)(const void*), const void* body) {
  CallState& call = thisCall();
  if (call.name != nullptr) return runGuarded(run, body);

  call.name = name;
  call.face = face;
  const int status = runGuarded(run, body);
  call.name = nullptr;
  if (face == Face::Runtime && status != cudaSuccess && status != cudaErrorNotReady) {
    call.lastError = static_cast<cudaError_t>(status);
  }
  if (Machine::started()) raise(Events::ApiCalls, &Generator::apiCall, {name, status});
  return status;
}

}  // namespace ocelot::runtime
