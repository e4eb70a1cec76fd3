// The API's way to say where memory is, and who may use it.
#pragma once

#include <compare>

#include "executive/memory/access_rights.h"
#include "ocelot/trace/allocations.h"
#include "runtime/api.h"

namespace ocelot::runtime {

struct Location {
  AllocationKind kind = AllocationKind::Device;
  int device = 0;  // -1 unless it names one.

  auto operator<=>(const Location&) const = default;
};

// Where a pool or a mapping with these properties has its memory.
Location locationOf(const CUmemLocation& location, CUmemAllocationType type);

// Whether it names the host. Fails unless it names the host or a device.
bool isHost(const CUmemLocation& location);
CUmemAccess_flags accessOf(const executive::AccessRights& rights, unsigned device);
void grant(executive::AccessRights& rights, unsigned device, CUmemAccess_flags access);

}  // namespace ocelot::runtime
