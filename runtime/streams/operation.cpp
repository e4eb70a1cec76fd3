#include "runtime/streams/operation.h"

#include <utility>

#include "runtime/call.h"
#include "runtime/device_runtime/grid.h"
#include "runtime/machine.h"
#include "runtime/streams/word_operations.h"
#include "support/diagnostics.h"

namespace ocelot::runtime {
namespace {

CUresult statusOf(executive::LaunchStatus status) {
  using enum executive::LaunchStatus;
  switch (status) {
    case Success: return CUDA_SUCCESS;
    case IllegalAddress: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case MisalignedAddress: return CUDA_ERROR_MISALIGNED_ADDRESS;
    case InvalidProgramCounter: return CUDA_ERROR_INVALID_PC;
    case IllegalInstruction: return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    case StackOverflow: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case Assert: return CUDA_ERROR_ASSERT;
    case Failure: break;
  }
  return CUDA_ERROR_LAUNCH_FAILED;
}

struct Executor {
  StickyError& error;

  void operator()(const KernelLaunch& kernel) const {
    const executive::LaunchResult result = runWithDescendants(kernel, error);
    if (result.status == executive::LaunchStatus::Success) return;
    if (!result.message.empty()) printError(result.message);
    error.set(statusOf(result.status));
  }
  void operator()(const Copy& copy) const { expectMemory(perform(copy)); }
  void operator()(const Fill& fill) const { expectMemory(perform(fill)); }
  void operator()(const WordOperations& words) const { expectMemory(perform(words, error)); }
  void operator()(const HostCall& call) const {
    runCallback([&] { call.function(call.argument); });
  }
  void operator()(const Task& task) const { task(error); }

  void expectMemory(bool present) const {
    if (present) return;
    printError("a stream reached a copy or fill of device memory that is no longer allocated");
    error.set(CUDA_ERROR_ILLEGAL_ADDRESS);
  }
};

}  // namespace

void execute(const Operation& operation, StickyError& error) {
  if (error.get() != CUDA_SUCCESS && !std::holds_alternative<Task>(operation)) return;
  try {
    std::visit(Executor{error}, operation);
  } catch (const std::exception& failure) {
    printError(std::string("work in a stream failed: ") + failure.what());
    error.set(CUDA_ERROR_LAUNCH_FAILED);
  }
}

void runCallback(const std::function<void()>& callback) {
  machine().flushOutput();
  const bool outer = std::exchange(thisCall().inCallback, true);
  callback();
  thisCall().inCallback = outer;
}

}  // namespace ocelot::runtime
