#pragma once

#include <map>
#include <mutex>
#include <span>
#include <utility>

#include "runtime/opengl/objects.h"
#include "runtime/textures/array.h"

namespace ocelot::runtime {

class Stream;

// A registered object of OpenGL. While it is mapped, an allocation holds a copy of its contents.
// Programs keep pointers, arrays and surfaces from one mapping to the next, as a GPU lets them, so
// these stay the same for as long as the object's size and format do. Thread-safe.
class GraphicsResource final : public Handled<GraphicsResource, CUgraphicsResource> {
 public:
  static CUgraphicsResource create(const opengl::GlObject& object, unsigned flags);
  // A wrong handle or state leaves them all as they were.
  static void mapAll(std::span<const CUgraphicsResource> handles, CUstream stream);
  static void unmapAll(std::span<const CUgraphicsResource> handles, CUstream stream);

  GraphicsResource(const opengl::GlObject& object, unsigned flags, unsigned device)
      : object_(object), flags_(flags), device_(device) {}
  ~GraphicsResource() override { release(); }

  void unregister();
  // The flags only promise what kernels will not do, and the contents are kept whatever they say.
  void checkMapFlags(unsigned flags);

  std::pair<Address, std::uint64_t> memory();
  CUarray array(unsigned index, unsigned level);
  CUmipmappedArray mipmappedArray();

 private:
  bool isMapped();
  void map(Stream& stream);
  void unmap(Stream& stream);
  void allocate(const opengl::Layout& layout);
  void transfer(opengl::Gl& gl, opengl::Direction direction);
  void release();
  MipmappedArray& levels();

  const opengl::GlObject object_;
  const unsigned flags_, device_;

  std::mutex mutex_;
  bool mapped_ = false;
  Address address_ = 0;
  opengl::Layout layout_;
  std::shared_ptr<MipmappedArray> levels_;
  std::map<std::pair<unsigned, unsigned>, std::shared_ptr<Array>> slices_;  // By index and level.
};

}  // namespace ocelot::runtime
