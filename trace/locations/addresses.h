// Says in words where an address lies.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ocelot/trace/allocations.h"
#include "ocelot/trace/finding.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/host_events.h"
#include "ocelot/trace/launch_info.h"

namespace ocelot::trace {

inline constexpr const char* kOutOfBounds = "out-of-bounds";
inline constexpr const char* kMisaligned = "misaligned";
inline constexpr const char* kUseAfterFree = "use-after-free";
inline constexpr const char* kHostPointer = "host-pointer";
inline constexpr const char* kInvalidFree = "invalid-free";
inline constexpr const char* kApiError = "api-error";

// What a generic address points at, as things stood at one moment.
struct Target {
  enum class Region : std::uint8_t { Null, Host, Nowhere, Allocation };

  Address address = 0;
  Region region = Region::Nowhere;
  std::optional<Allocation> allocation;  // The one that was probably meant, live or freed.
  std::vector<Allocation> nearby;        // By address, including that one.

  bool isInside() const { return allocation && address - allocation->address < allocation->size; }
};

Target findTarget(const MemoryMap& memory, Address address);
// Whether a copy or fill may use the side.
bool isValid(const MemoryMap& memory, const CopyEvent::Side& side);

// "reaches 4 bytes past the end of" or "starts 8 bytes before" an object of `size` bytes.
std::string describeOverrun(std::int64_t offset, std::uint64_t bytes, std::uint64_t size);
// As in the source: without the function that declares it.
std::string variableName(std::string_view ptxName);
// The one that holds this offset in shared memory, with the size that the launch gives it.
std::optional<SpaceVariable> sharedVariableAt(const LaunchInfo& launch, Address offset);
// "cudaFreeHost". Not for a variable.
std::string_view releaserOf(const Allocation& allocation);

class HeapSites;

// Completes findings about generic addresses. `action` is the subject of the message.
class AddressExplainer {
 public:
  explicit AddressExplainer(const GeneratorServices& services, const HeapSites* heap = nullptr)
      : services_(services), heap_(heap) {}

  // Sets kind and message, for a range that is not wholly inside a live allocation.
  void explainBadRange(Finding& finding, std::string_view action, const Target& target,
                       std::uint64_t bytes) const;
  // Sets kind and message. `byKernel` if it is a kernel's free().
  void explainBadFree(Finding& finding, std::string_view action, const Target& target,
                      bool byKernel) const;
  // Adds where the allocation was made and freed, and the offset in it.
  void addHistory(Finding& finding, const Target& target) const;
  void addNearby(Finding& finding, const Target& target) const;

  // "the 512-byte allocation made at main.cu:21"
  std::string describe(const Allocation& allocation) const;

 private:
  std::vector<SourceLocation> allocatedAt(const Allocation& allocation) const;
  std::vector<SourceLocation> freedAt(const Allocation& allocation) const;

  const GeneratorServices& services_;
  const HeapSites* heap_;
};

}  // namespace ocelot::trace
