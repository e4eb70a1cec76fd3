// cuRAND's functions on generators and tables.
#include <curand.h>

#include "libraries/curand/generator.h"
#include "libraries/curand/sobol_tables.h"
#include "libraries/frame/entry.h"

namespace ocelot::libraries {
namespace {

std::string_view nameOf(int status) {
  switch (status) {
#define OCELOT_NAME(name) \
  case CURAND_STATUS_##name: return "CURAND_STATUS_" #name;
    OCELOT_NAME(SUCCESS)
    OCELOT_NAME(NOT_INITIALIZED)
    OCELOT_NAME(ALLOCATION_FAILED)
    OCELOT_NAME(TYPE_ERROR)
    OCELOT_NAME(OUT_OF_RANGE)
    OCELOT_NAME(LENGTH_NOT_MULTIPLE)
    OCELOT_NAME(LAUNCH_FAILURE)
    OCELOT_NAME(INITIALIZATION_FAILED)
#undef OCELOT_NAME
    default: return "CURAND_STATUS_INTERNAL_ERROR";
  }
}

}  // namespace

const Statuses kStatuses{CURAND_STATUS_TYPE_ERROR, CURAND_STATUS_ALLOCATION_FAILED,
                         CURAND_STATUS_LAUNCH_FAILURE, CURAND_STATUS_INTERNAL_ERROR, nameOf};

namespace curand {
namespace {

curandStatus_t call(const char* name, const std::function<void()>& body) {
  return curandStatus_t(enter(name, body));
}

template <class Method, class... Arguments>
curandStatus_t call(const char* name, curandGenerator_t generator, Method method,
                    Arguments... arguments) {
  return call(name, [&] {
    require(generator != nullptr, CURAND_STATUS_NOT_INITIALIZED);
    std::invoke(method, reinterpret_cast<Generator*>(generator), arguments...);
  });
}

curandStatus_t create(const char* name, curandGenerator_t* result, curandRngType_t type,
                      bool isOnHost) {
  return call(name, [&] {
    require(result != nullptr, CURAND_STATUS_NOT_INITIALIZED);
    require(isOnHost || cudaFree(nullptr) == cudaSuccess, CURAND_STATUS_INITIALIZATION_FAILED);
    *result = reinterpret_cast<curandGenerator_t>(new Generator(type, isOnHost));
  });
}

template <class Word, class Vectors>
curandStatus_t getVectors(const char* name, Vectors** result, int set, int plainSet) {
  return call(name, [&] {
    require(result != nullptr && (set == plainSet || set == plainSet + 1),
            CURAND_STATUS_OUT_OF_RANGE);
    *result = reinterpret_cast<Vectors*>(directionVectors<Word>(kMostDimensions, set != plainSet));
  });
}

template <class Word, class Constant>
curandStatus_t getConstants(const char* name, Constant** result) {
  return call(name, [&] {
    require(result != nullptr, CURAND_STATUS_OUT_OF_RANGE);
    *result = reinterpret_cast<Constant*>(scrambleConstants<Word>());
  });
}

}  // namespace

OCELOT_API curandStatus_t curandGetVersion(int* version) {
  return call(__func__, [&] {
    require(version != nullptr, CURAND_STATUS_OUT_OF_RANGE);
    *version = CURAND_VERSION;
  });
}

OCELOT_API curandStatus_t curandGetProperty(libraryPropertyType type, int* value) {
  return call(__func__, [&] {
    constexpr int kParts[] = {CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH};
    require(value != nullptr && unsigned{type} < std::size(kParts), CURAND_STATUS_OUT_OF_RANGE);
    *value = kParts[type];
  });
}

OCELOT_API curandStatus_t curandCreateGenerator(curandGenerator_t* generator,
                                                curandRngType_t type) {
  return create(__func__, generator, type, false);
}

OCELOT_API curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator,
                                                    curandRngType_t type) {
  return create(__func__, generator, type, true);
}

OCELOT_API curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
  return call(__func__, generator, [](const Generator* self) { delete self; });
}

OCELOT_API curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  return call(__func__, generator, &Generator::setStream, stream);
}

OCELOT_API curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                             unsigned long long seed) {
  return call(__func__, generator, &Generator::setSeed, seed);
}

OCELOT_API curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator,
                                                   unsigned long long offset) {
  return call(__func__, generator, &Generator::setOffset, offset);
}

OCELOT_API curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator,
                                                     curandOrdering_t order) {
  return call(__func__, generator, &Generator::setOrdering, order);
}

OCELOT_API curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t generator,
                                                                  unsigned dimensions) {
  return call(__func__, generator, &Generator::setDimensions, dimensions);
}

OCELOT_API curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {
  return call(__func__, generator, &Generator::restart);
}

OCELOT_API curandStatus_t curandGenerate(curandGenerator_t generator, unsigned* results,
                                         size_t count) {
  return call(__func__, generator, &Generator::generateBits<unsigned>, results, count);
}

OCELOT_API curandStatus_t curandGenerateLongLong(curandGenerator_t generator,
                                                 unsigned long long* results, size_t count) {
  return call(__func__, generator, &Generator::generateBits<unsigned long long>, results, count);
}

OCELOT_API curandStatus_t curandGenerateUniform(curandGenerator_t generator, float* results,
                                                size_t count) {
  return call(__func__, generator, &Generator::generateUniform<float>, results, count);
}

OCELOT_API curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double* results,
                                                      size_t count) {
  return call(__func__, generator, &Generator::generateUniform<double>, results, count);
}

OCELOT_API curandStatus_t curandGenerateNormal(curandGenerator_t generator, float* results,
                                               size_t count, float mean, float deviation) {
  return call(__func__, generator, &Generator::generateNormal<float>, results, count, mean,
              deviation, false);
}

OCELOT_API curandStatus_t curandGenerateNormalDouble(curandGenerator_t generator, double* results,
                                                     size_t count, double mean, double deviation) {
  return call(__func__, generator, &Generator::generateNormal<double>, results, count, mean,
              deviation, false);
}

OCELOT_API curandStatus_t curandGenerateLogNormal(curandGenerator_t generator, float* results,
                                                  size_t count, float mean, float deviation) {
  return call(__func__, generator, &Generator::generateNormal<float>, results, count, mean,
              deviation, true);
}

OCELOT_API curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t generator,
                                                        double* results, size_t count, double mean,
                                                        double deviation) {
  return call(__func__, generator, &Generator::generateNormal<double>, results, count, mean,
              deviation, true);
}

OCELOT_API curandStatus_t curandGeneratePoisson(curandGenerator_t generator, unsigned* results,
                                                size_t count, double lambda) {
  return call(__func__, generator, &Generator::generatePoisson, results, count, lambda);
}

OCELOT_API curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t** vectors,
                                                      curandDirectionVectorSet_t set) {
  return getVectors<std::uint32_t>(__func__, vectors, set, CURAND_DIRECTION_VECTORS_32_JOEKUO6);
}

OCELOT_API curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t** vectors,
                                                      curandDirectionVectorSet_t set) {
  return getVectors<std::uint64_t>(__func__, vectors, set, CURAND_DIRECTION_VECTORS_64_JOEKUO6);
}

OCELOT_API curandStatus_t curandGetScrambleConstants32(unsigned** constants) {
  return getConstants<std::uint32_t>(__func__, constants);
}

OCELOT_API curandStatus_t curandGetScrambleConstants64(unsigned long long** constants) {
  return getConstants<std::uint64_t>(__func__, constants);
}

}  // namespace curand
}  // namespace ocelot::libraries
