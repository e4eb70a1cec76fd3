#include "libraries/cufft/problem.h"

#include <algorithm>

namespace ocelot::libraries::cufft {
namespace {

Layout layoutOf(const Problem& problem, bool isReal, const std::optional<Extents>& strides,
                bool inPlace) {
  Extents complex = problem.sizes;
  if (problem.mapping != Mapping::ComplexToComplex) complex[kLastAxis] = complex[kLastAxis] / 2 + 1;
  Layout layout = Layout::packed(isReal ? problem.sizes : complex, isReal ? 1 : 2);
  if (strides) {
    for (std::size_t axis = 0; axis < kAxes; ++axis)
      layout.strides[axis] = (*strides)[axis] * layout.width;
  } else if (isReal && inPlace) {
    // Each row is padded to the size of its spectrum.
    layout.strides = Layout::packed(complex, 2).strides;
    layout.strides[kLastAxis] = 1;
  }
  return layout;
}

}  // namespace

Layout Layout::packed(const Extents& extents, std::uint64_t width) {
  Layout layout{extents, {0, 0, 0, width}, width};
  for (std::size_t axis = kLastAxis; axis > 0; --axis)
    layout.strides[axis - 1] = layout.strides[axis] * extents[axis];
  return layout;
}

std::uint64_t Layout::span() const {
  std::uint64_t numbers = width;
  for (std::size_t axis = 0; axis < kAxes; ++axis) numbers += (extents[axis] - 1) * strides[axis];
  return numbers;
}

std::vector<Box> Layout::boxes(Address first, std::uint64_t numberBytes) const {
  std::array<std::size_t, kAxes> axes{0, 1, 2, 3};
  std::ranges::sort(axes, {}, [&](std::size_t axis) { return strides[axis]; });
  // Each axis repeats what the denser ones make: within a box as long as that has room for it.
  Box box{first, width * numberBytes};
  std::vector<Address> starts{first};
  for (const std::size_t axis : axes) {
    const std::uint64_t count = extents[axis], step = strides[axis] * numberBytes;
    if (count == 1) continue;
    if (box.height == 1 && step <= box.width) {
      box.width += (count - 1) * step;
    } else if (box.height == 1) {
      box.height = count;
      box.pitch = step;
    } else if (box.depth == 1 && step == box.height * box.pitch) {
      box.height *= count;
    } else if (box.depth == 1 && step >= box.end() - first) {
      box.depth = count;
      box.slicePitch = step;
    } else {
      const std::size_t repeated = starts.size();
      for (std::size_t i = 0; i < (count - 1) * repeated; ++i) starts.push_back(starts[i] + step);
    }
  }
  std::vector<Box> all(starts.size(), box);
  for (std::size_t i = 0; i < all.size(); ++i) all[i].address = starts[i];
  return all;
}

std::uint64_t Problem::numberBytes() const {
  if (precision == Precision::Double) return 8;
  return precision == Precision::Single ? 4 : 2;
}

Layout Problem::input(bool inPlace) const {
  return layoutOf(*this, mapping == Mapping::RealToComplex, inputStrides, inPlace);
}

Layout Problem::output(bool inPlace) const {
  return layoutOf(*this, mapping == Mapping::ComplexToReal, outputStrides, inPlace);
}

}  // namespace ocelot::libraries::cufft
