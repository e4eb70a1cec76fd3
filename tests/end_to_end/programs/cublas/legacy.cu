// nvcc: -lcublas
// Deliberate error: a bad letter.
// The API of cublas.h, which has no handles, and passes scalars and results by value.
#include <cublas.h>

#include <cstdio>
#include <utility>

int main() {
  std::printf("init %d\n", cublasInit());
  float host[] = {1, 2, 3, -4}, *a, *c;
  cublasAlloc(4, sizeof(float), reinterpret_cast<void**>(&a));
  cublasAlloc(4, sizeof(float), reinterpret_cast<void**>(&c));
  cublasSetMatrix(2, 2, sizeof(float), host, 2, a, 2);
  cublasSgemm('t', 'N', 2, 2, 2, 2, a, 2, a, 2, 0, c, 2);
  cublasStrmm('L', 'u', 'n', 'u', 2, 2, -1, a, 2, c, 2);
  cublasSaxpy(2, 10, a, 2, c, 1);
  cublasGetVector(4, sizeof(float), c, 1, host, 1);
  std::printf("%g %g %g %g\n", host[0], host[1], host[2], host[3]);
  std::printf("%g %g %d\n", cublasSdot(4, a, 1, c, 1), cublasSnrm2(2, a + 2, 1),
              cublasIsamax(4, a, 1));
  const auto* const complexes = reinterpret_cast<cuComplex*>(a);
  const cuComplex product = cublasCdotu(2, complexes, 1, complexes, 1);
  std::printf("%g %g, error %d\n", product.x, product.y, cublasGetError());
  // NVIDIA's library complains on stdout, and Ocelot on stderr.
  FILE* const out = std::exchange(stdout, stderr);
  cublasSgemm('x', 'N', 2, 2, 2, 2, a, 2, a, 2, 0, c, 2);
  stdout = out;
  std::printf("error %d, ", cublasGetError());
  std::printf("then %d\n", cublasGetError());
  cublasFree(a);
  cublasFree(c);
  return cublasShutdown();
}
