// Records what a real GPU gives for the approximate instructions. See README.md.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "sweep.h"

using namespace ocelot::sweep;

namespace {

using Kernel = void(uint32_t block, uint32_t* results, uint32_t* checksum);

template <auto evaluate>
__global__ void sweepBlock(uint32_t block, uint32_t* results, uint32_t* checksum) {
  uint32_t sum = 0;
  for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < kBlockSize;
       i += gridDim.x * blockDim.x) {
    const uint32_t index = block * kBlockSize + i;
    results[i] = evaluate(index);
    sum += checksumTerm(index, results[i]);
  }
  atomicAdd(checksum, sum);
}

#define UNARY(text) asm(text " %0, %1;" : "=r"(result) : "r"(index))
#define DIVISION(text) asm(text " %0, %1, %2;" : "=r"(result) : "r"(dividend(index)), "r"(index))
#define WIDE(text)                                             \
  uint64_t wide;                                               \
  asm(text " %0, %1;" : "=l"(wide) : "l"(wideOperand(index))); \
  result = foldWideResult(wide)

#define FORMS(X)                               \
  X(UNARY, rcp, "rcp.approx.f32")              \
  X(UNARY, rcpFtz, "rcp.approx.ftz.f32")       \
  X(UNARY, sqrt, "sqrt.approx.f32")            \
  X(UNARY, sqrtFtz, "sqrt.approx.ftz.f32")     \
  X(UNARY, rsqrt, "rsqrt.approx.f32")          \
  X(UNARY, rsqrtFtz, "rsqrt.approx.ftz.f32")   \
  X(UNARY, sin, "sin.approx.f32")              \
  X(UNARY, sinFtz, "sin.approx.ftz.f32")       \
  X(UNARY, cos, "cos.approx.f32")              \
  X(UNARY, cosFtz, "cos.approx.ftz.f32")       \
  X(UNARY, lg2, "lg2.approx.f32")              \
  X(UNARY, lg2Ftz, "lg2.approx.ftz.f32")       \
  X(UNARY, ex2, "ex2.approx.f32")              \
  X(UNARY, ex2Ftz, "ex2.approx.ftz.f32")       \
  X(UNARY, tanh, "tanh.approx.f32")            \
  X(UNARY, ex2F16, "ex2.approx.f16x2")         \
  X(UNARY, ex2Bf16, "ex2.approx.ftz.bf16x2")   \
  X(UNARY, tanhF16, "tanh.approx.f16x2")       \
  X(UNARY, tanhBf16, "tanh.approx.bf16x2")     \
  X(DIVISION, div, "div.approx.f32")           \
  X(DIVISION, divFtz, "div.approx.ftz.f32")    \
  X(DIVISION, divFull, "div.full.f32")         \
  X(DIVISION, divFullFtz, "div.full.ftz.f32")  \
  X(WIDE, rcpF64Ftz, "rcp.approx.ftz.f64")     \
  X(WIDE, rsqrtF64Ftz, "rsqrt.approx.ftz.f64") \
  X(WIDE, rsqrtF64, "rsqrt.approx.f64")

#define DEFINE(shape, name, text)                  \
  __device__ uint32_t name##Form(uint32_t index) { \
    uint32_t result;                               \
    shape(text);                                   \
    return result;                                 \
  }
FORMS(DEFINE)

struct Form {
  std::string name;
  Kernel* kernel;
};

#define LIST(shape, name, text) {text, sweepBlock<name##Form>},
const Form kForms[] = {FORMS(LIST)};

void require(bool condition, const std::string& problem) {
  if (!condition) {
    std::fprintf(stderr, "record: %s\n", problem.c_str());
    std::exit(1);
  }
}

void check(cudaError_t error) { require(error == cudaSuccess, cudaGetErrorString(error)); }

/// Leaves the block's results in `results`, which has one more word for the checksum.
uint32_t run(const Form& form, uint32_t block, uint32_t* results) {
  uint32_t checksum = 0;
  check(cudaMemset(results + kBlockSize, 0, sizeof checksum));
  form.kernel<<<256, 256>>>(block, results, results + kBlockSize);
  check(cudaGetLastError());
  check(cudaMemcpy(&checksum, results + kBlockSize, sizeof checksum, cudaMemcpyDeviceToHost));
  return checksum;
}

void printChecksums(uint32_t* results) {
  for (const Form& form : kForms) {
    std::printf("%s\n", form.name.c_str());
    for (uint32_t block = 0; block < kBlockCount; ++block) {
      std::printf("%08x%c", run(form, block, results), block % 16 == 15 ? '\n' : ' ');
    }
  }
}

/// The file's name, FORM-BLOCK, says what to put in it.
void saveBlock(const std::string& path, uint32_t* results) {
  const size_t start = path.rfind('/') + 1;
  const size_t dash = path.rfind('-');
  for (const Form& form : kForms) {
    if (dash != std::string::npos && form.name == path.substr(start, dash - start)) {
      run(form, std::stoul(path.substr(dash + 1)), results);
      std::vector<uint32_t> words(kBlockSize);
      check(cudaMemcpy(words.data(), results, kBlockSize * 4, cudaMemcpyDeviceToHost));
      std::FILE* file = std::fopen(path.c_str(), "wb");
      require(file != nullptr && std::fwrite(words.data(), 4, kBlockSize, file) == kBlockSize &&
                  std::fclose(file) == 0,
              "cannot write " + path);
      return;
    }
  }
  require(false, path + " is not named FORM-BLOCK");
}

}  // namespace

int main(int argc, char** argv) {
  uint32_t* results = nullptr;
  check(cudaMalloc(&results, (kBlockSize + 1) * sizeof *results));
  if (argc == 1) {
    printChecksums(results);
  }
  for (int i = 1; i < argc; ++i) {
    saveBlock(argv[i], results);
  }
}
