#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "ocelot/trace/basics.h"

namespace ocelot {
class InstructionInfo;
struct HeapCall;
struct LaunchOutcome;
}  // namespace ocelot
namespace ocelot::ptx {
struct Body;
}
namespace ocelot::texture {
struct Descriptor;
}

namespace ocelot::executive {

class DeviceHeap;
class ExternalCall;
class Footprint;
class PageTable;

// What a device tells of a launch that is being recorded or replayed. Thread-safe.
class LaunchWatch {
 public:
  // With no footprint, memory is not watched. Calls of malloc get the addresses in `script`.
  LaunchWatch(Footprint* footprint, std::span<const HeapCall> script);
  ~LaunchWatch();

  // Before the first block of each grid. `polls`: some loop may wait for another thread.
  // `orderMatters`: blocks that run side by side may give other results in another order.
  void gridBegins(bool polls, bool orderMatters);
  // The table that the calling thread checks accesses against, in place of `all`.
  const PageTable& pages(const PageTable& all) const;
  // Just before any access to global or constant memory that was not checked against that table.
  void access(const Address* addresses, LaneMask lanes, std::uint32_t bytes, AccessKind kind,
              const InstructionInfo& instruction);
  void useObject(std::uint64_t handle, const texture::Descriptor& object);
  void readsClock(const ptx::Body& function);
  void readsGridId();

  // For a device that tells none of the above.
  void takeEverything();
  void usesUnseenHeap();
  void mayUseUnseenHeap();
  // Fills in the textures, the heap's calls, and any obstacle or doubt.
  void describe(LaunchOutcome& outcome) const;

 private:
  friend Address mallocInKernel(DeviceHeap&, const ExternalCall&, std::uint64_t, std::uint64_t);
  friend bool freeInKernel(DeviceHeap&, const ExternalCall&, Address);
  struct State;

  Footprint* const footprint_;
  std::unique_ptr<State> state_;
};

// DeviceHeap's allocate and free, for a thread of a launch that may be watched.
Address mallocInKernel(DeviceHeap& heap, const ExternalCall& call, std::uint64_t size,
                       std::uint64_t capacity);
bool freeInKernel(DeviceHeap& heap, const ExternalCall& call, Address address);

}  // namespace ocelot::executive
