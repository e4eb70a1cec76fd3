// Packs and unpacks the elements of an array, which may be in the host's memory or a device's.
#pragma once

#include <cstddef>
#include <vector>

namespace ocelot::libraries::cufftw {

class StridedArray {
 public:
  explicit StridedArray(std::size_t elementBytes) : runBytes_(elementBytes) {}

  // Repeats all that it has so far. The stride counts bytes.
  void addOuterAxis(std::size_t count, std::size_t stride);

  std::size_t packedBytes() const;
  // These copy in the default stream, and touch no gap.
  void pack(void* array, void* packed) const { copy(array, packed, true); }
  void unpack(void* packed, void* array) const { copy(array, packed, false); }

 private:
  struct Axis {
    std::size_t count, stride;
  };

  void copy(void* array, void* packed, bool packs) const;

  // One copy takes `rows_` runs of consecutive bytes. The other axes repeat it, the fastest first.
  std::size_t runBytes_;
  Axis rows_{1, 0};
  std::vector<Axis> others_;
};

}  // namespace ocelot::libraries::cufftw
