#include "executive/llvm/rows.h"

#include "executive/emulated/handlers/simd.h"

namespace ocelot::jit {
namespace {

using emulated::firstLane;
using emulated::forThisCpu;

constexpr std::int64_t kLargestObservedStride = 16;

constexpr LaneMask lanesOfSpan(unsigned start, unsigned span) {
  return (~LaneMask{0} >> (kWarpSize - span)) << start;
}

template <class T>
void expand(T* cells, Shape shape) {
  for (unsigned start = 0; start < kWarpSize; start += kOctet) {
    const unsigned first = start / shape.span * shape.span;
    const T base = cells[first] + T(start - first) * T(shape.stride);
    for (unsigned lane = 0; lane < kOctet; ++lane)
      cells[start + lane] = base + T(lane) * T(shape.stride);
  }
}

// What lane `start` would hold, going by the first of `lanes`.
template <class T>
T baseOf(const T* cells, Shape shape, unsigned start, LaneMask lanes) {
  return cells[firstLane(lanes)] - T(firstLane(lanes) - start) * T(shape.stride);
}

template <class T>
bool conforms(const T* cells, Shape shape, LaneMask lanes) {
  T gaps = 0;
  for (unsigned start = 0; start < kWarpSize; start += kOctet) {
    const LaneMask inSpan = lanes & lanesOfSpan(start / shape.span * shape.span, shape.span);
    if (inSpan == 0) continue;
    const T base = baseOf(cells, shape, start, inSpan);
    for (unsigned lane = 0; lane < kOctet; ++lane) {
      const T counts = -T((lanes >> start & emulated::kLaneBits<LaneMask>[lane]) != 0);
      gaps |= (cells[start + lane] ^ (base + T(lane) * T(shape.stride))) & counts;
    }
  }
  return gaps == 0;
}

template <class T>
bool condense(T* cells, Shape shape, LaneMask lanes) {
  if (!conforms(cells, shape, lanes)) return false;
  for (unsigned start = 0; start < kWarpSize; start += shape.span) {
    const LaneMask inSpan = lanes & lanesOfSpan(start, shape.span);
    if (inSpan != 0) cells[start] = baseOf(cells, shape, start, inSpan);
  }
  return true;
}

template <class Byte, class Visit>
auto withCells(const Place& row, Byte* registers, Visit visit) {
  std::byte* const cells = const_cast<std::byte*>(registers) + row.slot;
  return row.bits == Bits::Double ? visit(reinterpret_cast<std::uint64_t*>(cells))
                                  : visit(reinterpret_cast<std::uint32_t*>(cells));
}

}  // namespace

void expandRow(const Place& row, std::byte* registers) {
  withCells(row, registers, [&]<class T>(T* cells) {
    static const auto kExpand = forThisCpu<expand<T>>();
    kExpand(cells, row.shape);
  });
}

bool condenseRow(const Place& row, std::byte* registers, LaneMask lanes) {
  return withCells(row, registers, [&]<class T>(T* cells) {
    static const auto kCondense = forThisCpu<condense<T>>();
    return kCondense(cells, row.shape, lanes);
  });
}

bool hasShape(const Place& row, const std::byte* registers, LaneMask lanes) {
  return !row.shape.isRegular() || withCells(row, registers, [&]<class T>(T* cells) {
    static const auto kConforms = forThisCpu<conforms<T>>();
    return kConforms(cells, row.shape, lanes);
  });
}

Shape observeShape(Place row, const std::byte* registers, LaneMask lanes) {
  const std::int64_t stride = withCells(row, registers, []<class T>(T* cells) -> std::int64_t {
    return static_cast<std::make_signed_t<T>>(cells[1] - cells[0]);
  });
  if (stride < -kLargestObservedStride || stride > kLargestObservedStride) return kIrregular;
  for (const std::uint8_t span : {kWarpSize, kOctet}) {
    row.shape = {span, static_cast<std::int32_t>(stride)};
    if (hasShape(row, registers, lanes)) return row.shape;
  }
  return kIrregular;
}

}  // namespace ocelot::jit
