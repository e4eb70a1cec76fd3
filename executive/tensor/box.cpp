#include "executive/tensor/box.h"

#include <algorithm>
#include <limits>

namespace ocelot::tensor {
namespace {

constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

std::int64_t upperEnd(const TensorMap& map, unsigned spatial) {
  return static_cast<std::int64_t>(map.get(Field::Size, map.firstSpatial() + spatial)) +
         map.upperCorner(spatial);
}

std::string_view objectionToIm2col(const TensorMap& map, const BoxRequest& request) {
  for (unsigned i = 0; i < map.spatialRank(); ++i) {
    const std::int32_t start = request.start[map.firstSpatial() + i];
    if (start < map.lowerCorner(i) || start >= upperEnd(map, i)) {
      return "the first pixel is outside the corners of the tensor map";
    }
    if (request.isStore && (map.lowerCorner(i) < 0 || map.upperCorner(i) > 0)) {
      return "the corners of the tensor map of a store lie outside the tensor";
    }
  }
  return {};
}

}  // namespace

std::string_view objectionTo(const TensorMap& map, const BoxRequest& request) {
  if (request.rank != map.rank()) return "the tensor map has another rank";
  if (request.isIm2col != (map.get(Field::IsIm2col) != 0)) {
    return request.isIm2col ? "the tensor map is tiled" : "the tensor map is for im2col";
  }
  if (std::int64_t{request.start[0]} * map.unitBytes() % kChunkBytes != 0) {
    return "the first coordinate is not at a multiple of 16 bytes";
  }
  if (request.isStore && std::ranges::min(request.start) < 0) {
    return "a store has a negative coordinate";
  }
  return request.isIm2col ? objectionToIm2col(map, request) : std::string_view();
}

BoxWalk::BoxWalk(const TensorMap& map, const BoxRequest& request)
    : firstAxis_(map.isInterleaved() ? 0 : 1),
      rank_(map.rank()),
      rowBytes_(map.isInterleaved() ? map.unitBytes() : map.innerBytes()),
      pitch_(map.isInterleaved() ? rowBytes_ : std::max(rowBytes_, map.swizzleSpan())) {
  for (unsigned i = 0; i < rank_; ++i) {
    Axis& axis = axes_[i];
    axis.position = axis.restart = request.start[i];
    axis.step = static_cast<std::int64_t>(map.get(Field::Step, i));
    axis.size = map.get(Field::Size, i);
    axis.stride = i == 0 ? map.unitBytes() : map.get(Field::Stride, i - 1);
  }
  base_ = {map.get(Field::Address), 0, rowBytes_};
  if (!map.isInterleaved()) clipRows(axes_[0]);
  if (request.isIm2col) {
    planIm2col(map, request);
  } else {
    planTiled(map);
  }
}

void BoxWalk::clipRows(const Axis& inner) {
  const auto unit = static_cast<std::int64_t>(inner.stride);
  const auto clip = [&](std::int64_t coordinate) {
    const std::int64_t bytes = (coordinate - inner.position) * unit;
    return static_cast<std::uint32_t>(std::clamp<std::int64_t>(bytes, 0, rowBytes_));
  };
  base_.begin = clip(0);
  base_.end = clip(static_cast<std::int64_t>(inner.size));
  base_.address += inner.position * unit + base_.begin;
}

void BoxWalk::planTiled(const TensorMap& map) {
  for (unsigned i = firstAxis_; i < rank_; ++i) {
    // The last dimension but one of an interleaved tensor counts slices, and a box takes one.
    const bool countsSlices = map.isInterleaved() && i == rank_ - 2;
    const auto extent = static_cast<std::int64_t>(countsSlices ? 1 : map.get(Field::Box, i));
    axes_[i].stop = axes_[i].restart + extent;
    rowCount_ *= (extent + axes_[i].step - 1) / axes_[i].step;
  }
}

void BoxWalk::planIm2col(const TensorMap& map, const BoxRequest& request) {
  rowCount_ = map.get(Field::Pixels);
  // The offsets share 16 bits, so one that is too large carries into the next.
  unsigned carry = 0;
  for (unsigned i = 0; i < map.spatialRank(); ++i) {
    Axis& axis = axes_[map.firstSpatial() + i];
    axis.restart = map.lowerCorner(i);
    axis.stop = upperEnd(map, i);
    carry += request.filterOffsets[i];
    axis.offset = carry & ((1U << map.cornerBits()) - 1);
    carry >>= map.cornerBits();
  }
  if (map.isInterleaved()) axes_[rank_ - 2].stop = axes_[rank_ - 2].restart + 1;
  axes_[rank_ - 1].stop = kNever;
}

Row BoxWalk::next() {
  Row row = base_;
  for (unsigned i = firstAxis_; i < rank_; ++i) {
    const auto coordinate = static_cast<std::uint64_t>(axes_[i].position + axes_[i].offset);
    if (coordinate >= axes_[i].size) row.begin = row.end = 0;
    row.address += coordinate * axes_[i].stride;
  }
  for (unsigned i = firstAxis_; i < rank_; ++i) {
    Axis& axis = axes_[i];
    axis.position += axis.step;
    if (axis.position < axis.stop) break;
    axis.position = axis.restart;
  }
  return row;
}

}  // namespace ocelot::tensor
