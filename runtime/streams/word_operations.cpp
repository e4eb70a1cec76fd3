#include "runtime/streams/word_operations.h"

#include <atomic>
#include <type_traits>

#include "executive/standstill.h"
#include "runtime/machine.h"
#include "runtime/recording/recording.h"
#include "runtime/streams/thread_pool.h"

namespace ocelot::runtime {
namespace {

using Step = CUstreamBatchMemOpParams;

constexpr std::size_t kMostSteps = 255;

// 0 for a step that names no word.
std::size_t wordBytes(const Step& step) {
  switch (step.operation) {
    case CU_STREAM_MEM_OP_WAIT_VALUE_32:
    case CU_STREAM_MEM_OP_WRITE_VALUE_32: return 4;
    case CU_STREAM_MEM_OP_WAIT_VALUE_64:
    case CU_STREAM_MEM_OP_WRITE_VALUE_64: return 8;
    case CU_STREAM_MEM_OP_BARRIER: return 0;
    case CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES: fail(CUDA_ERROR_NOT_SUPPORTED);  // As on an H100.
  }
  fail(CUDA_ERROR_INVALID_VALUE);
}

bool waits(const Step& step) {
  return step.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 ||
         step.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64;
}

template <class Word>
bool satisfies(Word found, Word wanted, unsigned comparison) {
  switch (comparison) {
    case CU_STREAM_WAIT_VALUE_EQ: return found == wanted;
    case CU_STREAM_WAIT_VALUE_AND: return (found & wanted) != 0;
    case CU_STREAM_WAIT_VALUE_NOR: return ~(found | wanted) != 0;
    default: return static_cast<std::make_signed_t<Word>>(found - wanted) >= 0;
  }
}

// The parameters of a wait and of a write have the same layout.
template <class Word>
bool performStep(const Step& step, Word value, const StickyError& error) {
  const executive::DeviceMemory::Pin pin(machine().memory);
  std::byte* const bytes = machine().memory.resolve(step.waitValue.address, sizeof(Word));
  if (bytes == nullptr) return false;
  const std::atomic_ref word(*reinterpret_cast<Word*>(bytes));
  if (!waits(step)) {
    const MemoryWork work(step.waitValue.address, sizeof(Word));
    word.store(value);
    return true;
  }
  const auto over = [&] {
    return satisfies(word.load(), value, step.waitValue.flags) || error.get() != CUDA_SUCCESS;
  };
  if (spinUntil(over)) return true;
  const bool othersMayWrite = executive::isSharedWithProcesses(bytes);
  const executive::BlockedThread blocked([&] { return !over() && !othersMayWrite; });
  pollUntil(over);
  return true;
}

}  // namespace

WordOperations makeWordOperations(std::span<const Step> steps) {
  require(steps.size() <= kMostSteps);
  for (const Step& step : steps) {
    const std::size_t size = wordBytes(step);
    if (size == 0) continue;
    const Address address = step.waitValue.address;
    require(address % size == 0 && machine().memory.resolve(address, size) != nullptr);
    const unsigned flags = step.waitValue.flags;
    require((flags & CU_STREAM_WAIT_VALUE_FLUSH) == 0 || !waits(step), CUDA_ERROR_NOT_SUPPORTED);
    require(waits(step) ? flags <= CU_STREAM_WAIT_VALUE_NOR
                        : flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
  }
  return {{steps.begin(), steps.end()}};
}

std::vector<WordStep> describe(const WordOperations& operations) {
  std::vector<WordStep> words;
  for (const Step& step : operations.steps) {
    const auto size = static_cast<std::uint32_t>(wordBytes(step));
    if (size == 0) continue;
    words.push_back({step.waitValue.address, size, waits(step),
                     size == 4 ? step.waitValue.value : step.waitValue.value64});
  }
  return words;
}

bool perform(const WordOperations& operations, const StickyError& error) {
  for (const Step& step : operations.steps) {
    const std::size_t size = wordBytes(step);
    if (size == 4 && !performStep(step, step.waitValue.value, error)) return false;
    if (size == 8 && !performStep(step, step.waitValue.value64, error)) return false;
  }
  return true;
}

}  // namespace ocelot::runtime
