#include "runtime/streams/operation.h"

#include <utility>

#include "runtime/call.h"
#include "runtime/machine.h"
#include "runtime/recording/recording.h"
#include "runtime/stopping.h"
#include "runtime/streams/announcements.h"
#include "runtime/streams/library_work.h"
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
  OperandLog& operands;

  void operator()(const KernelLaunch& kernel) const {
    const executive::LaunchResult result = runAndRecord(kernel, error);
    if (result.status == executive::LaunchStatus::Success) return;
    if (!result.message.empty()) printError(result.message);
    if (result.deadlocked) endInDeadlock();
    error.set(statusOf(result.status));
  }
  void operator()(const Copy& copy) const {
    const MemoryWork work(copy);
    expectMemory(perform(copy));
  }
  void operator()(const Fill& fill) const {
    const MemoryWork work(fill);
    expectMemory(perform(fill));
  }
  void operator()(const WordOperations& words) const { expectMemory(perform(words, error)); }
  void operator()(const HostCall& call) const {
    runCallback([&] { call.function(call.argument); });
  }
  void operator()(const LibraryCall& call) const { error.set(perform(call, operands)); }
  void operator()(const Task& task) const { task(error); }
  void operator()(const NamedTask& task) const {
    if (task.run) task.run(error);
  }

  void expectMemory(bool present) const {
    if (present) return;
    printError("a stream reached a copy or fill of device memory that is no longer allocated");
    error.set(CUDA_ERROR_ILLEGAL_ADDRESS);
  }
};

thread_local const WorkTag* running = nullptr;

void attempt(const Operation& operation, StickyError& error, const WorkTag& tag,
             OperandLog& operands) {
  if (error.get() != CUDA_SUCCESS && !isTask(operation)) return;
  try {
    announceBeginning(operation, tag);
    std::visit(Executor{error, operands}, operation);
  } catch (const std::exception& failure) {
    printError(std::string("work in a stream failed: ") + failure.what());
    error.set(CUDA_ERROR_LAUNCH_FAILED);
  }
}

}  // namespace

std::uint64_t runningWork() { return running != nullptr ? running->id : 0; }

void execute(const Operation& operation, StickyError& error, WorkTag tag) {
  if (tag.id == 0 && running != nullptr) {
    const HostStack* const addedAt = tag.addedAt != nullptr ? tag.addedAt : running->addedAt;
    tag = *running;
    tag.nested = true;
    tag.addedAt = addedAt;
  }
  OperandLog operands;
  if (tag.id == 0) {
    attempt(operation, error, tag, operands);
    if (operands.refused) announceCompletion(operation, tag, error.get(), operands);
    return;
  }
  const WorkTag* const outer = std::exchange(running, &tag);
  attempt(operation, error, tag, operands);
  running = outer;
  announceCompletion(operation, tag, error.get(), operands);
}

void runCallback(const std::function<void()>& callback) {
  machine().flushOutput();
  const bool outer = std::exchange(thisCall().inCallback, true);
  callback();
  thisCall().inCallback = outer;
}

}  // namespace ocelot::runtime
