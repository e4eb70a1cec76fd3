// cuFFT's functions for several devices. A transform gathers the array in pinned memory, runs as on
// one device, and spreads the result.
#include <algorithm>

#include "libraries/cufft/distribution.h"
#include "libraries/cufft/plan.h"

namespace ocelot::libraries::cufft {
namespace {

using Pinned = std::unique_ptr<void, decltype(&cudaFreeHost)>;

Pinned allocatePinned(std::size_t bytes) {
  void* memory = nullptr;
  require(cudaMallocHost(&memory, bytes) == cudaSuccess, CUFFT_ALLOC_FAILED);
  return {memory, cudaFreeHost};
}

Distribution distributionOf(const Plan& plan) {
  plan.requireMade();
  require(!plan.devices.empty(), CUFFT_INVALID_PLAN, "the plan is for one device");
  return {plan.problem, plan.devices.size()};
}

// Calls visit(index) with each of the array's devices current, until it gives an error.
template <class Visit>
cudaError_t onEachDevice(const cudaXtDesc& array, const Visit& visit) {
  int current = 0;
  cudaError_t error = cudaGetDevice(&current);
  for (int i = 0; i < array.nGPUs && error == cudaSuccess; ++i) {
    error = cudaSetDevice(array.GPUs[i]);
    if (error == cudaSuccess) error = visit(i);
  }
  cudaSetDevice(current);
  return error;
}

// Between the whole array, in its natural order, and its shares.
void copy(const Plan& plan, void* whole, const cudaLibXtDesc& spread, bool isToWhole) {
  const Distribution distribution = distributionOf(plan);
  const cudaXtDesc& array = *spread.descriptor;
  require(array.nGPUs == std::ssize(plan.devices), CUFFT_INVALID_VALUE,
          "the descriptor is for another number of devices than the plan");
  requireCuda(cudaStreamSynchronize(plan.stream));
  requireCuda(onEachDevice(array, [&](int i) {
    const auto [offset, width, height, pitch] = distribution.share(i, spread.subFormat);
    void *const part = static_cast<char*>(whole) + offset, *const share = array.data[i];
    const cudaError_t error =
        isToWhole ? cudaMemcpy2D(part, pitch, share, width, width, height, cudaMemcpyDefault)
                  : cudaMemcpy2D(share, width, part, pitch, width, height, cudaMemcpyDefault);
    return error != cudaSuccess ? error : cudaStreamSynchronize(nullptr);
  }));
}

void gather(const Plan& plan, const cudaLibXtDesc& from, void* to) { copy(plan, to, from, true); }
void spread(const Plan& plan, void* from, const cudaLibXtDesc& to) { copy(plan, from, to, false); }

cudaError_t release(cudaLibXtDesc* spread) {
  const std::unique_ptr<cudaLibXtDesc> owner(spread);
  const std::unique_ptr<cudaXtDesc> array(spread->descriptor);
  return onEachDevice(*array, [&](int i) { return cudaFree(array->data[i]); });
}

cufftResult execute(const char* name, cufftHandle handle, cudaLibXtDesc* in, cudaLibXtDesc* out,
                    int direction) {
  return call(name, handle, [&](const Plan& plan) {
    const Distribution distribution = distributionOf(plan);
    require(in != nullptr && out != nullptr, CUFFT_INVALID_VALUE);
    const bool isShuffled = in->subFormat == CUFFT_XT_FORMAT_INPLACE_SHUFFLED;
    require(!distribution.isLine() || !isShuffled, CUFFT_INVALID_TYPE,
            "a shuffled line must first be put in order, by cufftXtMemcpy between devices");
    require(in == out || distribution.isBatch() || distribution.isLine(), CUFFT_EXEC_FAILED,
            "a single transform of several dimensions must be in place");
    const Pinned whole = allocatePinned(distribution.bytes());
    gather(plan, *in, whole.get());
    plan.execute(whole.get(), whole.get(), direction);
    if (!distribution.isBatch())
      out->subFormat = isShuffled ? CUFFT_XT_FORMAT_INPLACE : CUFFT_XT_FORMAT_INPLACE_SHUFFLED;
    spread(plan, whole.get(), *out);
  });
}

}  // namespace

OCELOT_API cufftResult cufftXtSetGPUs(cufftHandle handle, int count, int* devices) {
  return call(__func__, handle, [&](Plan& plan) {
    plan.requireMade(false);
    require(count >= 2 && count <= 16 && devices != nullptr, CUFFT_INVALID_VALUE);
    int present = 0;
    requireCuda(cudaGetDeviceCount(&present));
    const auto isPresent = [&](int device) { return device >= 0 && device < present; };
    require(std::all_of(devices, devices + count, isPresent), CUFFT_INVALID_DEVICE);
    plan.devices.assign(devices, devices + count);
  });
}

// These plans ask for no work areas.
OCELOT_API cufftResult cufftXtSetWorkArea(cufftHandle handle, void** workAreas) {
  return call(__func__, handle, [&](Plan&) { require(workAreas != nullptr, CUFFT_INVALID_VALUE); });
}

OCELOT_API cufftResult cufftXtQueryPlan(cufftHandle handle, void* answer, cufftXtQueryType type) {
  return call(__func__, handle, [&](const Plan& plan) {
    const Distribution distribution = distributionOf(plan);
    require(distribution.isLine(), CUFFT_INVALID_PLAN);
    require(answer != nullptr && type == CUFFT_QUERY_1D_FACTORS, CUFFT_INVALID_VALUE);
    *static_cast<cufftXt1dFactors*>(answer) = distribution.factors();
  });
}

OCELOT_API cufftResult cufftXtMalloc(cufftHandle handle, cudaLibXtDesc** result,
                                     cufftXtSubFormat format) {
  return call(__func__, handle, [&](const Plan& plan) {
    const Distribution distribution = distributionOf(plan);
    require(result != nullptr && format <= CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED, CUFFT_INVALID_VALUE);
    auto* const made = new cudaLibXtDesc{.descriptor = new cudaXtDesc{}, .subFormat = format};
    cudaXtDesc& array = *made->descriptor;
    array.nGPUs = static_cast<int>(plan.devices.size());
    std::ranges::copy(plan.devices, array.GPUs);
    const cudaError_t error = onEachDevice(array, [&](int i) {
      for (const int either : {CUFFT_XT_FORMAT_INPLACE, CUFFT_XT_FORMAT_INPLACE_SHUFFLED}) {
        const Distribution::Share share = distribution.share(i, either);
        array.size[i] = std::max(array.size[i], share.width * share.height);
      }
      return cudaMalloc(&array.data[i], array.size[i]);
    });
    if (error != cudaSuccess) {
      release(made);
      fail(CUFFT_ALLOC_FAILED);
    }
    *result = made;
  });
}

OCELOT_API cufftResult cufftXtFree(cudaLibXtDesc* spread) {
  return call(__func__, [&] {
    if (spread != nullptr) requireCuda(release(spread));
  });
}

OCELOT_API cufftResult cufftXtMemcpy(cufftHandle handle, void* to, void* from,
                                     cufftXtCopyType type) {
  return call(__func__, handle, [&](const Plan& plan) {
    require(to != nullptr && from != nullptr && unsigned{type} < CUFFT_COPY_UNDEFINED,
            CUFFT_INVALID_VALUE);
    auto* const target = static_cast<cudaLibXtDesc*>(to);
    const auto* const source = static_cast<const cudaLibXtDesc*>(from);
    if (type == CUFFT_COPY_HOST_TO_DEVICE) {
      spread(plan, from, *target);
    } else if (type == CUFFT_COPY_DEVICE_TO_HOST) {
      gather(plan, *source, to);
    } else {
      const Pinned whole = allocatePinned(distributionOf(plan).bytes());
      gather(plan, *source, whole.get());
      if (distributionOf(plan).isLine()) target->subFormat = CUFFT_XT_FORMAT_INPLACE;
      spread(plan, whole.get(), *target);
    }
  });
}

OCELOT_API cufftResult cufftXtExecDescriptor(cufftHandle plan, cudaLibXtDesc* in,
                                             cudaLibXtDesc* out, int direction) {
  return execute(__func__, plan, in, out, direction);
}

OCELOT_API cufftResult cufftXtExecDescriptorC2C(cufftHandle plan, cudaLibXtDesc* in,
                                                cudaLibXtDesc* out, int direction) {
  return execute(__func__, plan, in, out, direction);
}

OCELOT_API cufftResult cufftXtExecDescriptorZ2Z(cufftHandle plan, cudaLibXtDesc* in,
                                                cudaLibXtDesc* out, int direction) {
  return execute(__func__, plan, in, out, direction);
}

}  // namespace ocelot::libraries::cufft
