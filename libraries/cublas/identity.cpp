// The library's version, and the names of its statuses.
#include <cublasLt.h>

#include "libraries/cublas/binding.h"
#include "libraries/cublas/checks.h"

namespace ocelot::libraries::blas {
namespace {

struct Status {
  int code;
  const char *name, *text;
};

#define OCELOT_STATUS(name, text) {CUBLAS_STATUS_##name, "CUBLAS_STATUS_" #name, text}
constexpr Status kKnown[] = {
    OCELOT_STATUS(SUCCESS, "success"),
    OCELOT_STATUS(NOT_INITIALIZED, "the library was not initialized"),
    OCELOT_STATUS(ALLOC_FAILED, "the resource allocation failed"),
    OCELOT_STATUS(INVALID_VALUE, "an unsupported value or parameter was passed to the function"),
    OCELOT_STATUS(ARCH_MISMATCH,
                  "the function requires an architectural feature absent from the device"),
    OCELOT_STATUS(MAPPING_ERROR, "an access to GPU memory space failed"),
    OCELOT_STATUS(EXECUTION_FAILED, "the function failed to launch on the GPU"),
    OCELOT_STATUS(INTERNAL_ERROR, "an internal operation failed"),
    OCELOT_STATUS(NOT_SUPPORTED, "the requested functionality is not supported"),
    OCELOT_STATUS(LICENSE_ERROR, "the license check failed")};

Status describe(int code) {
  for (const Status& status : kKnown) {
    if (status.code == code) return status;
  }
  return {code, "unrecognized status", "unrecognized status"};
}

void getVersion(int* version) {
  checkNotNull("version", version);
  *version = CUBLAS_VERSION;
}

void getVersionOf(cublasHandle_t, int* version) { getVersion(version); }

void getProperty(libraryPropertyType property, int* value) {
  constexpr int kParts[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
  checkRange("type", property, MAJOR_VERSION, PATCH_LEVEL);
  checkNotNull("value", value);
  *value = kParts[property];
}

}  // namespace

OCELOT_PLAIN(getVersion, 1, GetVersion);
OCELOT_V2_ALONE(getVersionOf, 2, GetVersion);
OCELOT_PLAIN(getProperty, 2, GetProperty, LtGetProperty);
OCELOT_API std::size_t cublasLtGetVersion() { return CUBLAS_VERSION; }
OCELOT_API std::size_t cublasGetCudartVersion() { return CUDART_VERSION; }
OCELOT_API std::size_t cublasLtGetCudartVersion() { return CUDART_VERSION; }
OCELOT_API const char* cublasGetStatusName(cublasStatus_t status) { return describe(status).name; }
OCELOT_API const char* cublasLtGetStatusName(cublasStatus_t status) {
  return describe(status).name;
}
OCELOT_API const char* cublasGetStatusString(cublasStatus_t status) {
  return describe(status).text;
}
OCELOT_API const char* cublasLtGetStatusString(cublasStatus_t status) {
  return describe(status).text;
}

}  // namespace ocelot::libraries::blas

const ocelot::libraries::Statuses ocelot::libraries::kStatuses{
    CUBLAS_STATUS_NOT_SUPPORTED, CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_STATUS_EXECUTION_FAILED,
    CUBLAS_STATUS_INTERNAL_ERROR,
    [](int code) -> std::string_view { return blas::describe(code).name; }};
