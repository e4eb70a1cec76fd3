// nvcc: -lcurand
// Generators on the host. Real values have few digits, because they depend on the C library.
#include <cstdio>
#include <initializer_list>

#include <curand.h>

curandGenerator_t generator;

template <class T, class... Parameters>
void print(const char* format, curandStatus_t (*call)(curandGenerator_t, T*, size_t, Parameters...),
           Parameters... parameters) {
  T values[10];
  if (call(generator, values, 10, parameters...) != CURAND_STATUS_SUCCESS) return;
  printf(format, values[0]);
  printf(format, values[9]);
}

int main() {
  for (int type : {101, 121, 141, 142, 161, 201, 202, 203, 204}) {
    printf("%d", type);
    curandCreateGeneratorHost(&generator, curandRngType_t(type));
    curandSetPseudoRandomGeneratorSeed(generator, 0x123456789);
    curandSetGeneratorOffset(generator, (1ull << 40) + 5);
    curandSetQuasiRandomGeneratorDimensions(generator, 2);
    print(" %x", curandGenerate);
    print(" %llx", curandGenerateLongLong);
    print(" %a", curandGenerateUniform);
    print(" %a", curandGenerateUniformDouble);
    print(" %.4f", curandGenerateNormal, 1.f, 2.f);
    print(" %.10f", curandGenerateLogNormalDouble, 1.0, 2.0);
    for (double mean : {3.0, 150.0, 9000.0}) print(" %u", curandGeneratePoisson, mean);
    printf("\n");
    curandDestroyGenerator(generator);
  }

  // More dimensions than Boost has.
  curandDirectionVectors32_t* vectors;
  curandGetDirectionVectors32(&vectors, CURAND_DIRECTION_VECTORS_32_JOEKUO6);
  printf("%x %x\n", vectors[3000][20], vectors[19999][31]);
}
