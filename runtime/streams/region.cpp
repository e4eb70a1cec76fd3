#include "runtime/streams/region.h"

#include <algorithm>
#include <cstring>

#include "ocelot/trace/work_events.h"
#include "runtime/machine.h"

namespace ocelot::runtime {
namespace {

std::byte* bytesOf(const Region& region, const Extent& extent) {
  const executive::DeviceMemory& memory = machine().memory;
  if (!memory.isDeviceAddress(region.address)) {
    return static_cast<std::byte*>(pointerTo(region.address));
  }
  return memory.resolve(region.address, region.span(extent));
}

std::uint64_t rowOffset(const Region& region, std::uint64_t y, std::uint64_t z) {
  return y * region.pitch + z * region.slicePitch;
}

void fillRow(std::byte* row, const Fill& fill) {
  if (fill.elementBytes == 1) {
    std::memset(row, static_cast<int>(fill.value), fill.extent.width);
    return;
  }
  constexpr std::uint64_t kChunk = 16384;
  std::memcpy(row, &fill.value, fill.elementBytes);
  for (std::uint64_t done = fill.elementBytes; done < fill.extent.width;) {
    const std::uint64_t more = std::min({done, kChunk, fill.extent.width - done});
    std::memcpy(row + done, row, more);
    done += more;
  }
}

}  // namespace

Region Region::at(std::uint64_t x, std::uint64_t y, std::uint64_t z) const {
  Region moved = *this;
  moved.address += x + rowOffset(*this, y, z);
  return moved;
}

std::uint64_t Region::span(const Extent& extent) const {
  return Box{address, extent.width, extent.height, extent.depth, pitch, slicePitch}.extent();
}

bool perform(const Copy& copy) {
  if (copy.extent.empty()) return true;
  const executive::DeviceMemory::Pin pin(machine().memory);
  std::byte* const to = bytesOf(copy.destination, copy.extent);
  const std::byte* const from = bytesOf(copy.source, copy.extent);
  if (to == nullptr || from == nullptr) return false;
  for (std::uint64_t z = 0; z < copy.extent.depth; ++z) {
    for (std::uint64_t y = 0; y < copy.extent.height; ++y) {
      std::memmove(to + rowOffset(copy.destination, y, z), from + rowOffset(copy.source, y, z),
                   copy.extent.width);
    }
  }
  return true;
}

bool perform(const Fill& fill) {
  if (fill.extent.empty()) return true;
  const executive::DeviceMemory::Pin pin(machine().memory);
  std::byte* const to = bytesOf(fill.destination, fill.extent);
  if (to == nullptr) return false;
  for (std::uint64_t z = 0; z < fill.extent.depth; ++z) {
    for (std::uint64_t y = 0; y < fill.extent.height; ++y) {
      fillRow(to + rowOffset(fill.destination, y, z), fill);
    }
  }
  return true;
}

}  // namespace ocelot::runtime
