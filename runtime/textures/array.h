// CUDA arrays. Their texels are ordinary device memory, at an address that is never given out.
#pragma once

#include <vector>

#include "executive/texture/descriptor.h"
#include "runtime/object.h"

namespace ocelot::runtime {

// How an array of this description is laid out. The levels are clamped to what the size allows.
texture::Image imageWithoutMemory(const CUDA_ARRAY3D_DESCRIPTOR& description, unsigned levels);

class Array final : public Handled<Array, CUarray> {
 public:
  static CUarray create(const CUDA_ARRAY3D_DESCRIPTOR& description);

  Array(const CUDA_ARRAY3D_DESCRIPTOR& description, const texture::Image& image, bool isLevel)
      : description_(description), image_(image), isLevel_(isLevel) {}

  const CUDA_ARRAY3D_DESCRIPTOR& description() const { return description_; }
  const texture::Image& image() const { return image_; }
  // One layer or face, as a plain array over the same texels. It lives as long as it is held.
  std::shared_ptr<Array> layer(unsigned index) const;
  // Waits for the context's work first. A level goes only with its mipmapped array.
  void destroy();

 private:
  const CUDA_ARRAY3D_DESCRIPTOR description_;
  const texture::Image image_;
  const bool isLevel_;
};

class MipmappedArray final : public Handled<MipmappedArray, CUmipmappedArray> {
 public:
  // The number of levels is clamped to what the size allows.
  static CUmipmappedArray create(const CUDA_ARRAY3D_DESCRIPTOR& description, unsigned levels);

  MipmappedArray(CUDA_ARRAY3D_DESCRIPTOR description, const texture::Image& image);

  const texture::Image& image() const { return image_; }
  CUarray level(unsigned index) const;
  void destroy();

 private:
  const texture::Image image_;
  std::vector<std::shared_ptr<Array>> levels_;
};

}  // namespace ocelot::runtime
