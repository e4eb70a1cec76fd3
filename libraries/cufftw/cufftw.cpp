// The FFTW interface to cuFFT. It refuses the plans that NVIDIA's does, and says why.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "libraries/cufftw/plan.h"
#include "libraries/frame/entry.h"

namespace ocelot::libraries::cufftw {
namespace {

constexpr const char* kWisdom =
    "CUDA FFTW shim wisdom version %d (CUDA FFTW Shim Plan Unsupported)\n";

void requireRank(int rank, const void* sizes) {
  require(rank >= 1 && rank <= 3, CUFFT_INVALID_SIZE, "the rank must be 1, 2 or 3");
  require(sizes != nullptr, CUFFT_INVALID_VALUE, "the sizes are null");
}

// The advanced interface's description of one array.
struct Embedding {
  const int* sizes = nullptr;
  int stride = 1, distance = 0;
};

void setStrides(Dimensions& dimensions, std::ptrdiff_t fftw_iodim64::* stride,
                const Embedding& embedding, const Arrays& arrays, std::size_t elementBytes) {
  const std::size_t last = dimensions.size() - 1;
  const auto extentOf = [&](std::size_t axis) -> std::ptrdiff_t {
    if (embedding.sizes != nullptr) return embedding.sizes[axis - 1];
    const std::ptrdiff_t size = dimensions[axis].n;
    if (axis != last) return size;
    // In place, each real row is padded to the size of its spectrum.
    if (arrays.in == arrays.out && elementBytes != arrays.complexBytes()) return 2 * (size / 2 + 1);
    return arrays.rowLength(elementBytes, size);
  };
  dimensions[0].*stride = embedding.distance;
  dimensions[last].*stride = embedding.stride;
  for (std::size_t axis = last; axis > 1; --axis) {
    require(!__builtin_mul_overflow(dimensions[axis].*stride, extentOf(axis),
                                    &(dimensions[axis - 1].*stride)),
            CUFFT_INVALID_SIZE, "an array is too large");
  }
}

// These give null if they fail.
Plan* planMany(const char* name, int rank, const int* sizes, const Arrays& arrays, int sign,
               int batch = 1, const Embedding& in = {}, const Embedding& out = {}) {
  Plan* plan = nullptr;
  enter(name, [&] {
    requireRank(rank, sizes);
    Dimensions dimensions{{batch, 0, 0}};
    for (int i = 0; i < rank; ++i) dimensions.push_back({sizes[i], 0, 0});
    setStrides(dimensions, &fftw_iodim64::is, in, arrays, arrays.inBytes);
    setStrides(dimensions, &fftw_iodim64::os, out, arrays, arrays.outBytes);
    plan = new Plan(dimensions, arrays, sign);
  });
  return plan;
}

template <class Dimension>
Plan* planGuru(const char* name, int rank, const Dimension* axes, int batchRank,
               const Dimension* batch, const Arrays& arrays, int sign) {
  Plan* plan = nullptr;
  enter(name, [&] {
    requireRank(rank, axes);
    require(batchRank == 1 && batch != nullptr, CUFFT_NOT_SUPPORTED,
            "the batch must have one dimension, as on a GPU");
    Dimensions dimensions{{batch->n, batch->is, batch->os}};
    for (int i = 0; i < rank; ++i) dimensions.push_back({axes[i].n, axes[i].is, axes[i].os});
    plan = new Plan(dimensions, arrays, sign);
  });
  return plan;
}

// With no arrays, it takes those of the plan.
void execute(const char* name, const void* opaque, const std::optional<Arrays>& others = {}) {
  enter(name, [&] {
    require(opaque != nullptr, CUFFT_INVALID_PLAN, "the plan is null");
    const Plan& plan = *static_cast<const Plan*>(opaque);
    const Arrays arrays = others.value_or(plan.arrays());
    plan.execute(arrays.in, arrays.out);
  });
}

void destroy(const char* name, void* opaque) {
  enter(name, [&] { delete static_cast<Plan*>(opaque); });
}

int importWisdom(std::FILE* file) {
  int version = 0;
  return std::fscanf(file, kWisdom, &version) == 1 ? 1 : 0;
}

}  // namespace

#define COMPLEX FFTW(complex)

#define FFTW(name) fftw_##name
#define REAL double
#include "libraries/cufftw/functions.def"
#undef FFTW
#undef REAL

#define FFTW(name) fftwf_##name
#define REAL float
#include "libraries/cufftw/functions.def"

}  // namespace ocelot::libraries::cufftw
