// nvcc: -lcurand
// Deliberate error: bad calls of cuRAND, each with its status on every generator.
#include <cstdio>
#include <initializer_list>

#include <curand.h>

curandGenerator_t generator;
unsigned* onDevice;

#define SHOW(...) printf("%3d %s\n", int(__VA_ARGS__), #__VA_ARGS__)
#define ON_EACH(...) onEach(#__VA_ARGS__, [](unsigned* results) { return __VA_ARGS__; })

// The device's generators, then the host's.
void onEach(const char* text, curandStatus_t (*call)(unsigned*)) {
  alignas(16) unsigned onHost[64];
  for (bool isOnHost : {false, true}) {
    for (int type : {101, 121, 141, 142, 161, 201, 202, 203, 204}) {
      if (isOnHost && (type == 121 || type == 142)) continue;  // NVIDIA's take seconds to start.
      (isOnHost ? curandCreateGeneratorHost : curandCreateGenerator)(&generator,
                                                                     curandRngType_t(type));
      printf("%3d ", call(isOnHost ? onHost : onDevice));
      curandDestroyGenerator(generator);
    }
    printf("| ");
  }
  puts(text);
}

int main() {
  cudaMalloc(&onDevice, 256);
  curandDiscreteDistribution_t distribution;
  curandDirectionVectors32_t* vectors;
  int value;
  SHOW(curandCreateGenerator(&generator, curandRngType_t(7)));
  SHOW(curandCreateGeneratorHost(&generator, curandRngType_t(205)));
  SHOW(curandDestroyGenerator(nullptr));
  SHOW(curandGenerate(nullptr, onDevice, 4));
  SHOW(curandSetStream(nullptr, nullptr));
  SHOW(curandSetPseudoRandomGeneratorSeed(nullptr, 1));
  SHOW(curandGenerateSeeds(nullptr));
  SHOW(curandGetProperty(libraryPropertyType(3), &value));
  SHOW(curandGetDirectionVectors32(&vectors, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
  SHOW(curandCreatePoissonDistribution(0, &distribution));
  SHOW(curandCreatePoissonDistribution(400001, &distribution));
  SHOW(curandCreatePoissonDistribution(4, nullptr));
  SHOW(curandDestroyDistribution(nullptr));

  ON_EACH(curandSetPseudoRandomGeneratorSeed(generator, 1));
  ON_EACH(curandSetGeneratorOffset(generator, 0));
  ON_EACH(curandSetGeneratorOffset(generator, 5));
  ON_EACH(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_BEST));
  ON_EACH(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_DEFAULT));
  ON_EACH(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_SEEDED));
  ON_EACH(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_LEGACY));
  ON_EACH(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_DYNAMIC));
  ON_EACH(curandSetGeneratorOrdering(generator, CURAND_ORDERING_QUASI_DEFAULT));
  ON_EACH(curandSetQuasiRandomGeneratorDimensions(generator, 0));
  ON_EACH(curandSetQuasiRandomGeneratorDimensions(generator, 20000));
  ON_EACH(curandSetQuasiRandomGeneratorDimensions(generator, 20001));
  ON_EACH(curandSetStream(generator, nullptr));
  ON_EACH(curandGenerate(generator, results, 3));
  ON_EACH(curandGenerate(generator, nullptr, 0));
  ON_EACH(curandGenerateLongLong(generator, (unsigned long long*)results, 3));
  ON_EACH(curandGenerateNormal(generator, (float*)results, 3, 0, 1));
  ON_EACH(curandGenerateNormal(generator, (float*)results, 4, 0, -1));
  ON_EACH(curandGenerateLogNormalDouble(generator, (double*)results, 3, 0, 1));
  ON_EACH(curandGeneratePoisson(generator, results, 3, 0));
  ON_EACH(curandGeneratePoisson(generator, results, 3, -1));
  ON_EACH(curandGeneratePoisson(generator, results, 3, 400000));
  ON_EACH(curandGeneratePoisson(generator, results, 3, 400001));
  ON_EACH(curandGeneratePoisson(generator, results, 3, 1e9));
  SHOW(cudaDeviceSynchronize());
  cudaFree(onDevice);
}
