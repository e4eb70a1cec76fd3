// Tensor maps, for the bulk tensor copies.
#include "executive/hardware.h"
#include "executive/tensor/tensor_map.h"
#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/properties.h"

using namespace ocelot::runtime;
using namespace ocelot::tensor;

namespace {

constexpr std::uint64_t kMaxBoxBytes = ocelot::executive::kSharedBytesPerMultiprocessor;

// The arguments of every kind of map.
struct TensorArguments {
  CUtensorMapDataType type;
  cuuint32_t rank;
  void* address;
  const cuuint64_t *sizes, *strides;
  const cuuint32_t* steps;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion promotion;
  CUtensorMapFloatOOBfill fill;
};

ElementType elementTypeOf(CUtensorMapDataType type) {
  require(static_cast<unsigned>(type) <= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ);
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64: return ElementType::F64;
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16: return ElementType::BF16;
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ: return ElementType::F32Ftz;
    default: return static_cast<ElementType>(type);
  }
}

// A value is valid if it fits its field.
void put(TensorMap& map, Field field, std::uint64_t value, unsigned index = 0) {
  map.set(field, index, value);
  require(map.get(field, index) == value);
}

void putAddress(TensorMap& map, void* address, unsigned alignment) {
  require(addressOf(address) % alignment == 0 && addressOf(address) >> 57 == 0);
  map.set(Field::Address, addressOf(address));
}

void requireObject(const CUtensorMap* object) {
  Context::current();
  require(object != nullptr && addressOf(object) % TensorMap::kAlignment == 0);
}

TensorMap describe(const TensorArguments& tensor) {
  require(tensor.rank >= 1 && tensor.rank <= kMaxRank);
  require(tensor.sizes != nullptr && tensor.strides != nullptr && tensor.steps != nullptr);
  TensorMap map;
  put(map, Field::LastDimension, tensor.rank - 1);
  map.setType(elementTypeOf(tensor.type));
  put(map, Field::Interleave, tensor.interleave);
  put(map, Field::Swizzle, tensor.swizzle);
  put(map, Field::Promotion, tensor.promotion);
  put(map, Field::FillsWithNan, tensor.fill);
  const unsigned alignment = tensor.interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : kChunkBytes;
  putAddress(map, tensor.address, alignment);
  for (unsigned i = 0; i < tensor.rank; ++i) {
    put(map, Field::Size, tensor.sizes[i], i);
    put(map, Field::Step, tensor.steps[i], i);
  }
  for (unsigned i = 0; i + 1 < tensor.rank; ++i) {
    require(tensor.strides[i] % alignment == 0);
    put(map, Field::Stride, tensor.strides[i], i);
  }
  return map;
}

void putCorners(TensorMap& map, const int* lower, const int* upper) {
  require(map.rank() >= 3 && lower != nullptr && upper != nullptr);
  for (unsigned i = 0; i < map.spatialRank(); ++i) {
    map.setCorners(i, lower[i], upper[i]);
    require(map.lowerCorner(i) == lower[i] && map.upperCorner(i) == upper[i]);
    const std::uint64_t size = map.get(Field::Size, map.firstSpatial() + i);
    require(static_cast<std::int32_t>(size + upper[i] - lower[i]) > 0);
  }
}

void finish(const TensorMap& map, std::uint64_t boxElements, CUtensorMap* object) {
  require(map.flaw().empty() && boxElements * bytesOf(map.type()) <= kMaxBoxBytes);
  map.store(object);
}

void requireTensorMaps() {
  require(deviceAttribute(CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED) != 0,
          CUDA_ERROR_NOT_SUPPORTED);
}

}  // namespace

OCELOT_API CUresult cuTensorMapEncodeTiled(
    CUtensorMap* object, CUtensorMapDataType type, cuuint32_t rank, void* address,
    const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
    const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
    CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return driverCall(__func__, [&] {
    requireTensorMaps();
    requireObject(object);
    require(box != nullptr);
    TensorMap map = describe(
        {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill});
    std::uint64_t elements = 1;
    for (unsigned i = 0; i < rank; ++i) {
      put(map, Field::Box, box[i], i);
      elements *= box[i] / steps[i];  // The driver rounds down here, though a copy rounds up.
    }
    finish(map, elements, object);
  });
}

OCELOT_API CUresult cuTensorMapEncodeIm2col(
    CUtensorMap* object, CUtensorMapDataType type, cuuint32_t rank, void* address,
    const cuuint64_t* sizes, const cuuint64_t* strides, const int* lowerCorner,
    const int* upperCorner, cuuint32_t channels, cuuint32_t pixels, const cuuint32_t* steps,
    CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
    CUtensorMapFloatOOBfill fill) {
  return driverCall(__func__, [&] {
    requireTensorMaps();
    requireObject(object);
    TensorMap map = describe(
        {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill});
    put(map, Field::IsIm2col, 1);
    put(map, Field::Box, channels);
    put(map, Field::Pixels, pixels);
    putCorners(map, lowerCorner, upperCorner);
    finish(map, std::uint64_t{channels} * pixels, object);
  });
}

OCELOT_API CUresult cuTensorMapReplaceAddress(CUtensorMap* object, void* address) {
  return driverCall(__func__, [&] {
    requireTensorMaps();
    requireObject(object);
    require(address != nullptr);
    TensorMap map = TensorMap::load(object);
    putAddress(map, address, kChunkBytes);
    map.store(object);
  });
}
