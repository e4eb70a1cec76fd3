#include "runtime/call.h"

#include <fmt/core.h>

#include <mutex>
#include <new>
#include <set>
#include <string>
#include <utility>

#include "ocelot/trace/generator.h"
#include "ocelot/trace/host_events.h"
#include "runtime/errors.h"
#include "runtime/library_call.h"
#include "runtime/log.h"
#include "runtime/machine.h"
#include "runtime/per_thread.h"
#include "runtime/symbols.h"
#include "support/diagnostics.h"
#include "support/text.h"

namespace ocelot::runtime {
namespace {

bool callsAreWatched() { return Machine::started() && machine().hooks.wants(Events::ApiCalls); }

// Why the thread's present call fails, if the user was told.
std::string& lastReason() { return perThread<std::string>(); }
std::string takeReason() { return std::exchange(lastReason(), {}); }

void announce(void (Generator::*callback)(const ApiCallEvent&), const char* name, Face face,
              int status, std::string_view reason = {}) {
  ApiCallEvent event{.call = name, .status = status, .statusIsHidden = thisCall().statusIsHidden};
  if (status != 0) {
    const ErrorDescription error = describeError(status);
    const bool asRuntime =
        face == Face::Runtime ? error.runtimeName != nullptr : error.driverName == nullptr;
    if (error.text != nullptr) {
      event.statusName = asRuntime ? error.runtimeName : error.driverName;
      event.statusText = error.text;
    }
    event.reason = reason;
  }
  raise(Events::ApiCalls, callback, event);
}

// A listener's own failed calls are not logged, or it would be called without end.
void logFailure(const char* name, int status, std::string_view reason) {
  static thread_local bool logging = false;
  if (Machine::forked() || std::exchange(logging, true)) return;
  if (!reason.empty()) logError(reason);
  const ErrorDescription error = describeError(status);
  const char* const code = error.driverName != nullptr ? error.driverName : error.runtimeName;
  logError(
      fmt::format("Returning {} ({}) from {}", status, code != nullptr ? code : "unknown", name));
  logging = false;
}

void sayOnce(std::string_view reason) {
  constexpr std::size_t kMostRemembered = 1024;
  static std::mutex mutex;
  static auto& said = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (said.size() == kMostRemembered) said.clear();
  if (said.emplace(reason).second) printError(reason);
}

void explainOnce(std::string_view reason) {
  lastReason() = reason;
  sayOnce(reason);
}

// These two surround a thread's outermost call.
void beginCall(CallState& call, const char* name, Face face) {
  call.name = name;
  call.face = face;
  if (callsAreWatched()) announce(&Generator::apiCallBegins, name, face, 0);
}

void endCall(CallState& call, int status) {
  const char* const name = std::exchange(call.name, nullptr);
  const Face face = call.face;
  std::string reason;
  if (status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY) {
    reason = takeReason();
    logFailure(name, status, reason);
    if (face == Face::Runtime) call.lastError = static_cast<cudaError_t>(status);
  }
  if (callsAreWatched()) announce(&Generator::apiCall, name, face, status, reason);
  call.statusIsHidden = false;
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
  const bool isOutermost = call.name == nullptr;
  if (isOutermost) beginCall(call, name, contains(name, "cuda") ? Face::Runtime : Face::Driver);
  explainOnce(fmt::format("{} is not supported", call.name));
  if (isOutermost) endCall(call, CUDA_ERROR_NOT_SUPPORTED);
  return CUDA_ERROR_NOT_SUPPORTED;
}

cudaError_t readLastError(const char* name) {
  const cudaError_t status = thisCall().lastError;
  if (callsAreWatched()) announce(&Generator::lastErrorRead, name, Face::Runtime, status);
  return status;
}

CallState& thisCall() {
  static thread_local CallState state;
  return state;
}

int enterLibrary(const char* name, const std::function<LibraryStatus()>& body) {
  CallState& call = thisCall();
  const bool isOutermost = call.name == nullptr;
  if (isOutermost) beginCall(call, name, Face::Runtime);
  const LibraryStatus status = body();
  const char* const outermost = call.name;
  if (isOutermost) {
    call.name = nullptr;
    lastReason().clear();  // That of a call which the library made must not stick to a later one.
  }
  if (!status.reason.empty()) sayOnce(fmt::format("{}: {}", outermost, status.reason));
  if (isOutermost && callsAreWatched()) {
    raise(Events::ApiCalls, &Generator::apiCall,
          {.call = name,
           .status = status.code,
           .statusName = status.name,
           .reason = status.reason,
           .byLibrary = true});
  }
  return status.code;
}

int detail::enter(const char* name, Face face, int (*run)(const void*), const void* body) {
  CallState& call = thisCall();
  if (call.name != nullptr) return runGuarded(run, body);

  beginCall(call, name, face);
  const int status = runGuarded(run, body);
  endCall(call, status);
  return status;
}

}  // namespace ocelot::runtime
