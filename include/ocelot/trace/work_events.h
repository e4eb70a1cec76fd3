// What streams and graphs do.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ocelot/trace/basics.h"
#include "ocelot/trace/ordering.h"

namespace ocelot {

enum class WorkKind : std::uint8_t {
  Launch,
  Copy,
  Fill,
  Words,         // cuStreamWaitValue, cuStreamWriteValue and batches of them.
  HostFunction,  // Also a stream's callback.
  Allocate,      // cudaMallocAsync, or a graph's node. Its bytes have no defined value afterwards.
  Free,          // cudaFreeAsync, a graph's node, or cudaFree of a graph's memory.
  Conditional,   // A graph's node, whose bodies are nested work.
  Library,       // What a call of cuBLAS, cuFFT or cuRAND computes. See ocelot/library.h.
};

// Rows of bytes: row y of slice z starts at address + y * pitch + z * slicePitch. Arrays and
// symbols are allocations like any other. An address in no allocation is pageable host memory.
struct Box {
  Address address = 0;
  std::uint64_t width = 0, height = 1, depth = 1;
  std::uint64_t pitch = 0, slicePitch = 0;

  Address row(std::uint64_t y, std::uint64_t z) const {
    return address + y * pitch + z * slicePitch;
  }
  // Just past the last byte.
  Address end() const { return row(height - 1, depth - 1) + width; }
  // The distance from the first byte to that; 0 if the box is empty. It saturates.
  std::uint64_t extent() const {
    if (width == 0 || height == 0 || depth == 0) return 0;
    std::uint64_t rows = 0, slices = 0, total = 0;
    const bool overflows = __builtin_mul_overflow(height - 1, pitch, &rows) ||
                           __builtin_mul_overflow(depth - 1, slicePitch, &slices) ||
                           __builtin_add_overflow(rows, slices, &total) ||
                           __builtin_add_overflow(total, width, &total);
    return overflows ? ~std::uint64_t{0} : total;
  }
};

enum class OperandUse : std::uint8_t { Read, Write, Update };

// Device memory that a library's work uses.
struct Operand {
  std::string_view name;  // In the library's manual. The text lasts as long as the process.
  Box box;
  OperandUse use = OperandUse::Read;
  std::uint32_t alignment = 1;

  bool isMisaligned() const { return box.address % alignment != 0; }
};

struct WordStep {
  Address address;
  std::uint32_t bytes;
  bool waits;  // Or else it writes.
  std::uint64_t value;
};

// One valid operation: when it is submitted, when it begins and when it ends.
struct WorkEvent {
  std::uint64_t id = 0;  // From 1, in the order of submission.
  WorkKind kind = WorkKind::Launch;
  std::uint64_t stream = 0;  // 0 if the host does it itself.
  int device = 0;
  // It is part of the work with this id, and was not submitted: a kernel or a conditional node
  // started it.
  bool nested = false;
  std::string_view call;  // That submitted it. The text lasts as long as the process.
  // For a node of a graph: where it was added or captured. For a library's work, this and `call`
  // are the library's call. Otherwise ask for the host's stack when the work is submitted.
  std::span<void* const> addedAt;

  Party party;     // When it is submitted: whose work it is in ordering events.
  int status = 0;  // When it ends: the context's sticky error. Work that one cancels never begins.

  // Launch.
  std::string_view kernel;  // Mangled.
  Dim3 grid, block;
  // The parameters of 8 bytes, which may be pointers. Only when it is submitted.
  std::span<const Address> pointerArguments;

  // Copy has both. Fill, Allocate and Free have a destination. When cudaMemcpyAsync has put
  // pageable bytes aside, the source is where they are kept.
  Box destination, source;
  std::uint32_t fillValue = 0, fillValueBytes = 0;

  std::span<const WordStep> words;

  // Library, when it ends: what it has used, in order, and the bad operand that stopped it.
  std::span<const Operand> operands;
  const Operand* refused = nullptr;

  // Launch, when it ends on the nvidia device: how long the kernel ran, by the GPU's clock.
  std::uint64_t gpuNanoseconds = 0;
};

}  // namespace ocelot
