// What the instructions on textures and on surfaces have in common.
#pragma once

#include "executive/emulated/lowering/lowerer.h"
#include "executive/texture/object_table.h"

namespace ocelot::emulated {

texture::Geometry takeGeometry(Lowerer& in);

// The handle in an operand such as `[handle]` or `[handle, {x, y}]`.
Value handleIn(Lowerer& in, const Operand& operand);

// The sources of one step, which start with the object's handle, the layer if there is one, and
// the coordinates.
class ObjectSources {
 public:
  ObjectSources(Lowerer& in, const Operand& operand, texture::Geometry geometry, Type coordinates);

  static constexpr unsigned kLayer = 1;
  static unsigned firstCoordinate(texture::Geometry geometry) {
    return isLayered(geometry) ? 2 : 1;
  }

  // These give the index of the first source that they add.
  unsigned add(const Values& more);
  // A vector with one element for each axis, and perhaps some padding.
  unsigned addAxes(const Operand& operand, Type type);

  Values values;

 private:
  void addElements(std::span<const Operand> elements, Type type);

  Lowerer& in_;
  unsigned dimensions_;
};

// Says, once, that an instruction's geometry does not suit its object.
void warnOfMismatch();

[[noreturn]] void failInLane(const Lanes& lanes, unsigned lane, executive::LaunchStatus status,
                             std::string_view what);

// Ends the launch unless the handle in the lane's first source names a live object of this kind.
texture::Descriptor findObject(const Lanes& lanes, unsigned lane, texture::ObjectKind kind);

// Calls `visit(descriptor, lanes)` once for each handle, which mostly is once for the warp.
template <class Visit>
void forEachObject(const Lanes& lanes, texture::ObjectKind kind, Visit visit) {
  const auto* const handles = lanes.source<texture::Handle>(0);
  for (LaneMask left = lanes.active(); left != 0;) {
    const unsigned first = firstLane(left);
    texture::Handle differences = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) differences |= handles[lane] ^ handles[first];
    LaneMask same = differences == 0 ? kAllLanes : 0;
    for (unsigned lane = 0; differences != 0 && lane < kWarpSize; ++lane) {
      same |= static_cast<LaneMask>(handles[lane] == handles[first]) << lane;
    }
    visit(findObject(lanes, first, kind), left & same);
    left &= ~same;
  }
}

}  // namespace ocelot::emulated
