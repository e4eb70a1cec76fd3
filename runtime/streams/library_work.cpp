#include "runtime/streams/library_work.h"

#include <fmt/core.h>

#include <algorithm>

#include "executive/worker_pool.h"
#include "ocelot/library.h"
#include "ocelot/trace/generator.h"
#include "runtime/machine.h"
#include "runtime/recording/recording.h"
#include "support/configuration.h"
#include "support/diagnostics.h"

namespace ocelot::runtime {
namespace {

struct Refusal : std::exception {
  explicit Refusal(const Operand& bad) : operand(bad) {}
  Operand operand;
};

// Generators go row by row, so rows with no gap between them are made one.
Box compacted(Box box) {
  if (box.height == 1 || box.pitch == box.width) {
    box = {box.address, box.width * box.height, box.depth, 1, box.slicePitch};
  }
  return box;
}

class RunningWork final : public LibraryWork {
 public:
  RunningWork(unsigned device, OperandLog* log) : device_(device), log_(log) {}

  std::byte* reach(const Operand& operand, std::span<const Box> parts) override {
    const std::uint64_t extent = operand.box.extent();
    if (extent == 0) return nullptr;
    std::byte* const bytes = machine().memory.resolve(operand.box.address, extent);
    if (bytes == nullptr || operand.isMisaligned() || !isPermitted(operand)) throw Refusal(operand);
    if (log_ == nullptr) return bytes;
    for (const Box& part : parts.empty() ? std::span(&operand.box, 1) : parts) {
      if (part.extent() != 0) note({operand.name, compacted(part), operand.use, operand.alignment});
    }
    return bytes;
  }

  unsigned threads() const override {
    static const unsigned workers = executive::WorkerPool(configuration().workers).seats();
    return workers;
  }

 private:
  // The matrices of a batch usually follow each other, and there may be millions.
  void note(const Operand& operand) {
    constexpr std::size_t kRecent = 8;
    std::vector<Operand>& used = log_->used;
    for (Operand& earlier : std::span(used).last(std::min(used.size(), kRecent))) {
      if (earlier.name != operand.name || earlier.use != operand.use) continue;
      Box& box = earlier.box;
      if (box.height != 1 || operand.box.height != 1 || box.end() != operand.box.address) continue;
      box.width += operand.box.width;
      return;
    }
    used.push_back(operand);
  }

  bool isPermitted(const Operand& operand) const {
    const auto found = machine().memory.find(operand.box.address);
    if (!found || !found->rights.mayRead(device_)) return false;
    return operand.use == OperandUse::Read ||
           (found->rights.mayWrite(device_) && found->kind != AllocationKind::Constant);
  }

  const executive::DeviceMemory::Pin pin_{machine().memory};
  const unsigned device_;
  OperandLog* const log_;
};

}  // namespace

CUresult perform(const LibraryCall& call, OperandLog& log) {
  const executive::Hooks& hooks = machine().hooks;
  const MemoryWork turn;
  RunningWork work(call.device, hooks.wants(Events::Work) ? &log : nullptr);
  try {
    call.shared->run(work);
    return CUDA_SUCCESS;
  } catch (const Refusal& refusal) {
    const Operand& bad = log.refused.emplace(refusal.operand);
    if (!hooks.wants(Events::Faults)) {
      printError(fmt::format("{} failed: its operand {}, {} bytes at {:#x}, is {}", call.name,
                             bad.name, bad.box.extent(), bad.box.address,
                             bad.isMisaligned() ? "misaligned" : "not all in device memory"));
    }
    return bad.isMisaligned() ? CUDA_ERROR_MISALIGNED_ADDRESS : CUDA_ERROR_ILLEGAL_ADDRESS;
  }
}

}  // namespace ocelot::runtime
