// cuFFT's functions that set up, run and destroy a plan.
#include <cufftXt.h>

#include "libraries/cufft/plan.h"

namespace ocelot::libraries::cufft {
namespace {

cufftResult execute(const char* name, cufftHandle handle, void* in, void* out, int direction) {
  return call(name, handle, [&](const Plan& plan) {
    require(plan.devices.empty(), CUFFT_EXEC_FAILED,
            "a plan for several devices needs cufftXtExecDescriptor");
    plan.execute(in, out, direction);
  });
}

// The one property of a plan for a single device. It has no effect here.
bool& propertyOf(Plan& plan, cufftProperty property) {
  require(property != NVFFT_PLAN_PROPERTY_INT64_MAX_NUM_HOST_THREADS, CUFFT_NOT_SUPPORTED);
  require(property == NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT, CUFFT_INVALID_VALUE);
  return plan.isPatient;
}

void setProperty(Plan& plan, cufftProperty property, bool value) {
  require(plan.transform == nullptr, CUFFT_NOT_SUPPORTED);
  propertyOf(plan, property) = value;
}

}  // namespace

OCELOT_API cufftResult cufftGetVersion(int* version) {
  if (version != nullptr) *version = CUFFT_VERSION;
  return CUFFT_SUCCESS;
}

OCELOT_API cufftResult cufftGetProperty(libraryPropertyType type, int* value) {
  return call(__func__, [&] {
    constexpr int kParts[] = {CUFFT_VER_MAJOR, CUFFT_VER_MINOR, CUFFT_VER_PATCH};
    require(value != nullptr, CUFFT_INVALID_VALUE);
    require(unsigned{type} < std::size(kParts), CUFFT_INVALID_TYPE);
    *value = kParts[type];
  });
}

OCELOT_API cufftResult cufftCreate(cufftHandle* handle) {
  return call(__func__, [&] {
    require(handle != nullptr, CUFFT_INVALID_VALUE);
    *handle = Plan::create();
  });
}

OCELOT_API cufftResult cufftDestroy(cufftHandle handle) {
  return call(__func__, [&] {
    if (handle != CUFFT_PLAN_NULL) Plan::destroy(handle);
  });
}

OCELOT_API cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return call(__func__, handle, [&](Plan& plan) { plan.stream = stream; });
}

OCELOT_API cufftResult cufftGetSize(cufftHandle handle, size_t* workSize) {
  return call(__func__, handle, [&](const Plan& plan) {
    require(workSize != nullptr, CUFFT_INVALID_VALUE);
    plan.requireMade();
    plan.tellWorkSizes(workSize, plan.problem);
  });
}

OCELOT_API cufftResult cufftSetAutoAllocation(cufftHandle handle, int autoAllocate) {
  return call(__func__, handle, [&](Plan& plan) { plan.allocatesWorkArea = autoAllocate != 0; });
}

OCELOT_API cufftResult cufftSetWorkArea(cufftHandle handle, void* workArea) {
  return call(__func__, handle, [&](Plan& plan) { plan.workArea = workArea; });
}

OCELOT_API cufftResult cufftXtSetWorkAreaPolicy(cufftHandle handle, cufftXtWorkAreaPolicy policy,
                                                size_t* workSize) {
  return call(__func__, handle, [&](Plan& plan) {
    plan.requireMade();
    require(policy != CUFFT_WORKAREA_USER && policy != CUFFT_WORKAREA_PERFORMANCE,
            CUFFT_INVALID_PLAN);
    if (workSize != nullptr) *workSize = plan.workSize;
  });
}

OCELOT_API cufftResult cufftSetPlanPropertyInt64(cufftHandle handle, cufftProperty property,
                                                 long long value) {
  return call(__func__, handle, [&](Plan& plan) { setProperty(plan, property, value != 0); });
}

OCELOT_API cufftResult cufftGetPlanPropertyInt64(cufftHandle handle, cufftProperty property,
                                                 long long* value) {
  return call(__func__, handle, [&](Plan& plan) {
    require(value != nullptr, CUFFT_INVALID_VALUE);
    *value = propertyOf(plan, property) ? 1 : 0;
  });
}

OCELOT_API cufftResult cufftResetPlanProperty(cufftHandle handle, cufftProperty property) {
  return call(__func__, handle, [&](Plan& plan) { setProperty(plan, property, false); });
}

OCELOT_API cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* in, cufftComplex* out,
                                    int direction) {
  return execute(__func__, plan, in, out, direction);
}

OCELOT_API cufftResult cufftExecR2C(cufftHandle plan, cufftReal* in, cufftComplex* out) {
  return execute(__func__, plan, in, out, CUFFT_FORWARD);
}

OCELOT_API cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* in, cufftReal* out) {
  return execute(__func__, plan, in, out, CUFFT_INVERSE);
}

OCELOT_API cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* in,
                                    cufftDoubleComplex* out, int direction) {
  return execute(__func__, plan, in, out, direction);
}

OCELOT_API cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* in,
                                    cufftDoubleComplex* out) {
  return execute(__func__, plan, in, out, CUFFT_FORWARD);
}

OCELOT_API cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* in,
                                    cufftDoubleReal* out) {
  return execute(__func__, plan, in, out, CUFFT_INVERSE);
}

OCELOT_API cufftResult cufftXtExec(cufftHandle plan, void* in, void* out, int direction) {
  return execute(__func__, plan, in, out, direction);
}

}  // namespace ocelot::libraries::cufft
