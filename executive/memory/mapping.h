#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "ocelot/trace/basics.h"

namespace ocelot::executive {

inline constexpr std::size_t kHostPageSize = 4096;

constexpr std::uint64_t alignUp(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

// Zeroed host memory, aligned to a cache line. It takes room only once it is touched, if large.
struct Unmap {
  std::size_t mappedBytes = 0;  // 0 if it came from the heap.
  void operator()(std::byte* bytes) const;
};
using Mapping = std::unique_ptr<std::byte[], Unmap>;

// Null if the host has no room.
Mapping mapStorage(std::size_t size);
// For a table that is mostly unused. Throws Error.
Mapping mapSparse(std::size_t size);
// Throws Error if something else is there.
Mapping mapFixed(Address address, std::size_t size, bool accessible);
// Puts zeroed shared memory in the mapping's place, and maps that a second time. Throws Error.
Mapping mapTwice(const Mapping& first);
// Gives whole pages back to the system; they read as zero afterwards.
void discardPages(void* begin, std::size_t size, bool shared = false);

// The memory of the machine, or of the container if that has less.
std::uint64_t hostMemoryBytes();

}  // namespace ocelot::executive
