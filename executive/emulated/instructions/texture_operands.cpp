#include "executive/emulated/instructions/texture_operands.h"

#include <fmt/core.h>

#include <atomic>

#include "executive/emulated/handlers/transfers.h"
#include "executive/emulated/lowering/function_lowering.h"
#include "executive/launch.h"
#include "executive/recording/launch_watch.h"
#include "support/diagnostics.h"

namespace ocelot::emulated {
namespace {

using texture::Geometry;
using texture::ObjectKind;

std::span<const Operand> elementsOf(const Operand& operand) {
  if (operand.kind == Operand::Kind::Vector) return operand.elements;
  return {&operand, 1};
}

std::string_view nameOf(ObjectKind kind) {
  return kind == ObjectKind::Texture ? "texture" : "surface";
}

}  // namespace

Geometry takeGeometry(Lowerer& in) {
  if (in.has("2dms") || in.has("a2dms")) in.refuse("multisample textures are not supported");
  constexpr std::array kGeometries{Geometry::Line,   Geometry::Lines,  Geometry::Plane,
                                   Geometry::Planes, Geometry::Volume, Geometry::Cube,
                                   Geometry::Cubes};
  return kGeometries[in.requireOneOf({"1d", "a1d", "2d", "a2d", "3d", "cube", "acube"})];
}

Value handleIn(Lowerer& in, const Operand& operand) {
  if (operand.kind != Operand::Kind::Address || operand.bits != 0) {
    in.refuse("it needs a texture or surface object in brackets");
  }
  if (operand.elements.size() > 2) in.refuse("separate samplers are not supported");
  const Operand& object = operand.elements[0];
  if (object.kind == Operand::Kind::Register) return in.source(object, Type::U64);
  const ptx::Variable* const named =
      object.kind == Operand::Kind::Symbol ? in.function().variableOf(in, object) : nullptr;
  if (named == nullptr || named->type != Type::TexRef) {
    in.refuse(
        "it needs an object or a module's texture reference; no other reference is supported");
  }
  // ocelot::registerTexture keeps an object's handle there.
  const Value handle = in.temporary(Width::Double);
  const Operand place{.kind = Operand::Kind::Address, .elements = {object}};
  appendLoad(in, in.address(place, AddressSpace::Global), {sizeof(texture::Handle)}, {handle});
  return handle;
}

ObjectSources::ObjectSources(Lowerer& in, const Operand& operand, Geometry geometry,
                             Type coordinates)
    : values{handleIn(in, operand)}, in_(in), dimensions_(dimensionsOf(geometry)) {
  if (operand.elements.size() != 2) in.refuse("it needs coordinates");
  std::span<const Operand> elements = elementsOf(operand.elements[1]);
  if (isLayered(geometry) && !elements.empty()) {
    values.push_back(in.source(elements[0], Type::U32));
    elements = elements.subspan(1);
  }
  addElements(elements, coordinates);
}

unsigned ObjectSources::add(const Values& more) {
  const auto first = static_cast<unsigned>(values.size());
  for (const Value value : more) values.push_back(value);
  return first;
}

unsigned ObjectSources::addAxes(const Operand& operand, Type type) {
  const auto first = static_cast<unsigned>(values.size());
  addElements(elementsOf(operand), type);
  return first;
}

void ObjectSources::addElements(std::span<const Operand> elements, Type type) {
  if (elements.size() < dimensions_ || elements.size() > 4) {
    in_.refuse("a vector's length does not suit the geometry");
  }
  for (const Operand& element : elements.first(dimensions_)) {
    values.push_back(in_.source(element, type));
  }
}

texture::Descriptor findObject(const Lanes& lanes, unsigned lane, ObjectKind kind) {
  const texture::Handle handle = lanes.source<texture::Handle>(0)[lane];
  const std::optional<texture::Descriptor> found = texture::objectTable().find(handle);
  if (executive::LaunchWatch* const watch = lanes.launch().request.watch; watch && found) {
    watch->useObject(handle, *found);
  }
  if (found && found->kind == kind) return *found;
  const std::string reason = found ? fmt::format("it is a {} object", nameOf(found->kind))
                                   : "it was destroyed, or never created";
  failInLane(lanes, lane, executive::LaunchStatus::IllegalAddress,
             fmt::format("{:#x} is not a {} object ({})", handle, nameOf(kind), reason));
}

void warnOfMismatch() {
  static std::atomic_flag warned;
  if (warned.test_and_set()) return;
  printWarning(
      "a kernel uses a function for another kind of texture or surface, such as tex1Dfetch on an "
      "array; as on a GPU, it reads zeros and writes nothing");
}

void failInLane(const Lanes& lanes, unsigned lane, executive::LaunchStatus status,
                std::string_view what) {
  Lanes(lanes.warp(), lanes.op(), laneBit(lane)).fail(status, what);
}

}  // namespace ocelot::emulated
