// cuFFT's functions that describe a problem: to plan it, or to ask for the size of its work area.
#include <cufftXt.h>

#include "libraries/cufft/plan.h"
#include "libraries/cufft/request.h"

namespace ocelot::libraries::cufft {
namespace {

cufftResult estimate(const char* name, std::size_t* workSize, const Request& request,
                     cufftType type) {
  return call(name, [&] { Plan().tellWorkSizes(workSize, request.checked(type)); });
}

template <class... Types>
cufftResult getSize(const char* name, cufftHandle handle, std::size_t* workSize,
                    const Request& request, Types... types) {
  return call(name, handle,
              [&](const Plan& plan) { plan.tellWorkSizes(workSize, request.checked(types...)); });
}

template <class... Types>
cufftResult make(const char* name, cufftHandle handle, std::size_t* workSize,
                 const Request& request, Types... types) {
  return call(name, handle, [&](Plan& plan) {
    const Problem problem = request.checked(types...);
    plan.tellWorkSizes(workSize, problem);
    plan.make(problem);
  });
}

cufftResult createAndMake(const char* name, cufftHandle* handle, const Request& request,
                          cufftType type) {
  return call(name, [&] {
    require(handle != nullptr, CUFFT_INVALID_VALUE);
    *handle = 0;
    Plan plan;
    plan.make(request.checked(type));
    *handle = Plan::create();
    *Plan::find(*handle) = plan;
  });
}

}  // namespace

OCELOT_API cufftResult cufftPlan1d(cufftHandle* plan, int nx, cufftType type, int batch) {
  return createAndMake(__func__, plan, {{nx}, batch}, type);
}

OCELOT_API cufftResult cufftPlan2d(cufftHandle* plan, int nx, int ny, cufftType type) {
  return createAndMake(__func__, plan, {{nx, ny}}, type);
}

OCELOT_API cufftResult cufftPlan3d(cufftHandle* plan, int nx, int ny, int nz, cufftType type) {
  return createAndMake(__func__, plan, {{nx, ny, nz}}, type);
}

OCELOT_API cufftResult cufftPlanMany(cufftHandle* plan, int rank, int* n, int* inembed, int istride,
                                     int idist, int* onembed, int ostride, int odist,
                                     cufftType type, int batch) {
  return createAndMake(
      __func__, plan,
      Request::many(rank, n, inembed, istride, idist, onembed, ostride, odist, batch), type);
}

OCELOT_API cufftResult cufftMakePlan1d(cufftHandle plan, int nx, cufftType type, int batch,
                                       size_t* workSize) {
  return make(__func__, plan, workSize, {{nx}, batch}, type);
}

OCELOT_API cufftResult cufftMakePlan2d(cufftHandle plan, int nx, int ny, cufftType type,
                                       size_t* workSize) {
  return make(__func__, plan, workSize, {{nx, ny}}, type);
}

OCELOT_API cufftResult cufftMakePlan3d(cufftHandle plan, int nx, int ny, int nz, cufftType type,
                                       size_t* workSize) {
  return make(__func__, plan, workSize, {{nx, ny, nz}}, type);
}

OCELOT_API cufftResult cufftMakePlanMany(cufftHandle plan, int rank, int* n, int* inembed,
                                         int istride, int idist, int* onembed, int ostride,
                                         int odist, cufftType type, int batch, size_t* workSize) {
  return make(__func__, plan, workSize,
              Request::many(rank, n, inembed, istride, idist, onembed, ostride, odist, batch),
              type);
}

OCELOT_API cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long* n,
                                           long long* inembed, long long istride, long long idist,
                                           long long* onembed, long long ostride, long long odist,
                                           cufftType type, long long batch, size_t* workSize) {
  return make(__func__, plan, workSize,
              Request::many(rank, n, inembed, istride, idist, onembed, ostride, odist, batch),
              type);
}

OCELOT_API cufftResult cufftGetSize1d(cufftHandle plan, int nx, cufftType type, int batch,
                                      size_t* workSize) {
  return getSize(__func__, plan, workSize, {{nx}, batch}, type);
}

OCELOT_API cufftResult cufftGetSize2d(cufftHandle plan, int nx, int ny, cufftType type,
                                      size_t* workSize) {
  return getSize(__func__, plan, workSize, {{nx, ny}}, type);
}

OCELOT_API cufftResult cufftGetSize3d(cufftHandle plan, int nx, int ny, int nz, cufftType type,
                                      size_t* workSize) {
  return getSize(__func__, plan, workSize, {{nx, ny, nz}}, type);
}

OCELOT_API cufftResult cufftGetSizeMany(cufftHandle plan, int rank, int* n, int* inembed,
                                        int istride, int idist, int* onembed, int ostride,
                                        int odist, cufftType type, int batch, size_t* workSize) {
  return getSize(__func__, plan, workSize,
                 Request::many(rank, n, inembed, istride, idist, onembed, ostride, odist, batch),
                 type);
}

OCELOT_API cufftResult cufftGetSizeMany64(cufftHandle plan, int rank, long long* n,
                                          long long* inembed, long long istride, long long idist,
                                          long long* onembed, long long ostride, long long odist,
                                          cufftType type, long long batch, size_t* workSize) {
  return getSize(__func__, plan, workSize,
                 Request::many(rank, n, inembed, istride, idist, onembed, ostride, odist, batch),
                 type);
}

OCELOT_API cufftResult cufftEstimate1d(int nx, cufftType type, int batch, size_t* workSize) {
  return estimate(__func__, workSize, {{nx}, batch}, type);
}

OCELOT_API cufftResult cufftEstimate2d(int nx, int ny, cufftType type, size_t* workSize) {
  return estimate(__func__, workSize, {{nx, ny}}, type);
}

OCELOT_API cufftResult cufftEstimate3d(int nx, int ny, int nz, cufftType type, size_t* workSize) {
  return estimate(__func__, workSize, {{nx, ny, nz}}, type);
}

OCELOT_API cufftResult cufftEstimateMany(int rank, int* n, int* inembed, int istride, int idist,
                                         int* onembed, int ostride, int odist, cufftType type,
                                         int batch, size_t* workSize) {
  return estimate(__func__, workSize,
                  Request::many(rank, n, inembed, istride, idist, onembed, ostride, odist, batch),
                  type);
}

OCELOT_API cufftResult cufftXtMakePlanMany(cufftHandle plan, int rank, long long* n,
                                           long long* inembed, long long istride, long long idist,
                                           cudaDataType inputType, long long* onembed,
                                           long long ostride, long long odist,
                                           cudaDataType outputType, long long batch,
                                           size_t* workSize, cudaDataType executionType) {
  return make(__func__, plan, workSize,
              Request::many(rank, n, inembed, istride, idist, onembed, ostride, odist, batch),
              inputType, outputType, executionType);
}

OCELOT_API cufftResult cufftXtGetSizeMany(cufftHandle plan, int rank, long long* n,
                                          long long* inembed, long long istride, long long idist,
                                          cudaDataType inputType, long long* onembed,
                                          long long ostride, long long odist,
                                          cudaDataType outputType, long long batch,
                                          size_t* workSize, cudaDataType executionType) {
  return getSize(__func__, plan, workSize,
                 Request::many(rank, n, inembed, istride, idist, onembed, ostride, odist, batch),
                 inputType, outputType, executionType);
}

}  // namespace ocelot::libraries::cufft
