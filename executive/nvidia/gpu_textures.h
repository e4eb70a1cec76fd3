// Texture and surface objects on the GPU. Ocelot's handles can lie anywhere in memory, so they
// stay as they are, and kernels look the GPU's up in a table.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "executive/memory/device_memory.h"
#include "executive/nvidia/driver.h"
#include "executive/texture/object_table.h"

namespace ocelot::nvidia {

// An empty table in the GPU's memory, which is never freed. Throws Error, as does all below.
Address makeHandleTable();

// The GPU's twins of all live objects, for one launch. Memory must be mirrored meanwhile.
class GpuTextures {
 public:
  explicit GpuTextures(Address table) : table_(table) {}
  ~GpuTextures();
  GpuTextures(const GpuTextures&) = delete;
  GpuTextures& operator=(const GpuTextures&) = delete;

  void upload(executive::DeviceMemory& memory);
  // Back to the mirror.
  void downloadSurfaces();

 private:
  enum class Direction : std::uint8_t { ToArray, FromArray };

  CUtexObject makeTexture(const texture::Descriptor& object);
  CUsurfObject makeSurface(const texture::Image& image);
  CUDA_RESOURCE_DESC makeArray(const texture::Image& image, unsigned flags);
  void copy(const texture::Image& image, std::uint32_t level, CUarray array,
            Direction direction) const;

  const Driver& driver_ = Driver::get();
  const Address table_;
  std::map<Address, std::pair<texture::Image, CUDA_RESOURCE_DESC>> surfaceArrays_;
  std::vector<std::function<void()>> cleanUps_;
};

}  // namespace ocelot::nvidia
