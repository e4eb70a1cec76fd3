// Copies that may have a CUDA array on either side.
#pragma once

#include <optional>

#include "runtime/streams/region.h"

namespace ocelot::runtime {

struct ArrayRegion {
  Region region;
  Extent extent;
  std::uint64_t elementBytes;
};

// Fails for a handle that names no array.
ArrayRegion regionOf(CUarray array);
// Fails unless the box, which starts `x` bytes into a row, lies in the array.
Region boxInArray(CUarray array, std::uint64_t x, std::uint64_t y, std::uint64_t z,
                  const Extent& extent);

// One side of a copy, as the application names it.
struct CopySide {
  std::optional<CUarray> array;  // Instead of the next four.
  Place place = Place::Device;
  Address address = 0;
  std::uint64_t pitch = 0, rows = 0;  // If 0, those of the copy itself.
  std::uint64_t x = 0, y = 0, z = 0;  // `x` is in bytes.

  CopySide at(std::uint64_t bytes, std::uint64_t row = 0, std::uint64_t slice = 0) const {
    return {array, place, address, pitch, rows, bytes, row, slice};
  }
};

inline CopySide inArray(CUarray array) { return {array}; }
inline CopySide inMemory(Address address, Place place, std::uint64_t pitch = 0,
                         std::uint64_t rows = 0) {
  return {.place = place, .address = address, .pitch = pitch, .rows = rows};
}

// The driver's most general description, to which the others are reduced.
CUDA_MEMCPY3D describeCopy(const CopySide& to, const CopySide& from, const Extent& extent);
CUDA_MEMCPY3D describeCopy(const Copy& copy);
CopySide sourceOf(const CUDA_MEMCPY3D& description);
CopySide destinationOf(const CUDA_MEMCPY3D& description);
Copy copyFrom(const CUDA_MEMCPY3D& description);

}  // namespace ocelot::runtime
