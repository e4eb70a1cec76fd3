// All that is needed to run a launch again. A launch includes the kernels that it launches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocelot/trace/allocations.h"

namespace ocelot {

struct MemoryRange {
  std::uint64_t offset = 0, size = 0;

  std::uint64_t end() const { return offset + size; }
};

struct LaunchSetup {
  std::string kernel;      // Mangled.
  std::uint32_t unit = 0;  // The text that defines it.
  Dim3 grid, block;
  Dim3 cluster{0, 0, 0};  // Zeros if the launch names none.
  std::uint32_t dynamicSharedBytes = 0;
  bool cooperative = false;
  std::vector<std::byte> parameters;
  std::vector<MemoryRange> parameterLayout;
  std::uint64_t stackBytes = 0, heapBytes = 0, pendingLaunches = 0;  // The device's limits.
};

struct ProgramText {
  std::string name, ptx;
};

// Where a function or a variable is. A variable that a function declares is named
// FUNCTION/N/NAME, where N counts the function's results, parameters and earlier variables.
struct ProgramSymbol {
  std::uint32_t unit = 0;
  std::string name;
  Address address = 0;
  std::uint64_t size = 0;  // 0 for a function.
};

// The PTX texts that are linked with a kernel.
class LoadedProgram {
 public:
  virtual ~LoadedProgram() = default;
  // While this stays the same, so do the texts and the symbols.
  virtual std::uint64_t revision() const = 0;
  virtual std::vector<ProgramText> texts() const = 0;
  virtual std::vector<ProgramSymbol> symbols() const = 0;
};

enum class Lifetime : std::uint8_t {
  Throughout,
  Allocated,     // By the launch.
  Freed,         // By the launch.
  FreedEarlier,  // Or otherwise out of reach. The launch used its addresses all the same.
};

struct BufferInfo {
  Address address = 0;
  std::uint64_t size = 0;
  AllocationKind kind = AllocationKind::Device;
  std::string name;
  bool readOnly = false;
  Lifetime lifetime = Lifetime::Throughout;
  Address aliasOf = 0;  // If set, it maps the same memory as that buffer, which has the contents.
};

// A texture or surface object. docs/checkpoint-format.md lists the properties.
struct TextureInfo {
  struct Property {
    std::string name;
    std::int64_t value = 0;
  };
  std::uint64_t handle = 0;
  std::vector<Property> properties;
};

// One call of malloc in a kernel. The block and the thread are linear indices.
struct HeapCall {
  std::uint64_t block = 0, thread = 0, size = 0;
  Address address = 0;  // 0 if it failed.
};

struct LaunchOutcome {
  std::string failure;  // Empty, or a word such as "illegal-address".
  std::uint64_t nanoseconds = 0;
  std::vector<TextureInfo> textures;
  std::vector<HeapCall> heapCalls;
  // Why running it again cannot, or else might not, give the same results. Each is empty, or a
  // clause such as "it reads a clock".
  std::string obstacle, doubt;
};

// At most 64 KB of a buffer: the bytes of the ranges, one after another.
struct MemoryPiece {
  Address buffer;
  std::span<const MemoryRange> ranges;
  std::span<const std::byte> bytes;
};

// Takes down one launch. No callback may throw.
class LaunchRecording {
 public:
  virtual ~LaunchRecording() = default;
  // What memory held when the launch began. The pieces cover all that it touches, and do not
  // overlap. Calls come from several threads at once.
  virtual void before(const MemoryPiece& piece) = 0;
  // One of those pieces once the launch has succeeded, unless it cannot have changed.
  virtual void after(const MemoryPiece& piece) = 0;
  // The last call. Pieces of buffers that are not listed lived only during the launch.
  virtual void finish(std::vector<BufferInfo> buffers, LaunchOutcome outcome) = 0;
};

// Thread-safe.
class LaunchRecorder {
 public:
  virtual ~LaunchRecorder() = default;
  // Asked once for each launch from the host. `number` counts them from 0.
  virtual bool wants(std::uint64_t number, std::string_view kernel) = 0;
  // Whether to be given all memory, and not only what is touched.
  virtual bool wantsAllMemory() const { return false; }
  // The program outlives the recording.
  virtual std::unique_ptr<LaunchRecording> begin(std::uint64_t number, LaunchSetup setup,
                                                 const LoadedProgram& program) = 0;
};

}  // namespace ocelot
