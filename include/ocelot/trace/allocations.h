#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ocelot/trace/basics.h"

namespace ocelot {

enum class AllocationKind : std::uint8_t {
  Device,      // cudaMalloc and its relatives
  Managed,     // cudaMallocManaged, __managed__
  Pinned,      // cudaHostAlloc
  Registered,  // cudaHostRegister
  Variable,    // __device__
  Constant,    // __constant__
  Heap,        // malloc in a kernel
};

// What sets some allocations of a kind apart from the others.
enum class AllocationOrigin : std::uint8_t {
  Plain,
  Array,    // The storage of a CUDA array.
  Pool,     // cudaMallocAsync. It is there before, and perhaps after, the program may use it.
  Graph,    // A graph's node: it is there for as long as the graph is. See WorkKind::Allocate.
  Mapping,  // cuMemMap. The same bytes may be at other addresses too.
  Shared,   // Another process can reach it, or is its owner. Memory can become so while it is live.
};

struct Allocation {
  Address address = 0;
  std::uint64_t size = 0;
  AllocationKind kind = AllocationKind::Device;
  std::string name;  // A variable's PTX name.
  bool freed = false;
  HostStack allocatedAt, freedAt;  // Empty unless a generator asks for host stacks.
  unsigned device = 0;             // The one that holds it, or that was current for host memory.
  AllocationOrigin origin = AllocationOrigin::Plain;
};

// The allocations of all devices, including recently freed ones. Thread-safe.
class MemoryMap {
 public:
  virtual ~MemoryMap() = default;
  // The last allocation that starts at or before `address`, and the first that starts after it.
  virtual std::optional<Allocation> atOrBefore(Address address) const = 0;
  virtual std::optional<Allocation> after(Address address) const = 0;
  // Whether the address lies in the range from which allocations are handed out.
  virtual bool isDeviceAddress(Address address) const = 0;
};

}  // namespace ocelot
