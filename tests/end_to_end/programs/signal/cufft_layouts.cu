// nvcc: -lcufft
// Transforms of seeded shapes and layouts, against the definition at some points. What lies between
// the elements of the output must stay as it was. An argument sets the number of small problems.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cufftXt.h>

using Complex = std::complex<double>;
using Sizes = std::vector<long long>;
enum Mapping { C2C, R2C, C2R };

long long pick(long long choices) {
  static unsigned long long state = 1;
  state = state * 6364136223846793005ull + 1442695040888963407ull;
  return (state >> 33) % choices;
}

long long product(const Sizes& sizes) {
  long long all = 1;
  for (long long size : sizes) all *= size;
  return all;
}

Sizes pointAt(long long index, Sizes sizes) {
  for (int axis = sizes.size() - 1; axis >= 0; axis--) {
    const long long size = sizes[axis];
    sizes[axis] = index % size;
    index /= size;
  }
  return sizes;
}

struct Side {
  Sizes extents, embedding;
  int width;
  long long stride = 1, distance;

  Side(Sizes sizes, bool isReal, bool isHalved, bool isPadded)
      : extents(sizes), width(isReal ? 1 : 2) {
    if (isHalved) extents.back() = sizes.back() / 2 + 1;
    embedding = extents;
    if (isPadded) embedding.back() = 2 * (sizes.back() / 2 + 1);
    distance = product(embedding);
  }

  void scatter(long long batch) {
    for (long long& size : embedding) size += pick(3);
    const bool interleaves = pick(3) == 0;
    stride = interleaves ? batch + pick(2) : 1 + pick(3);
    distance = interleaves ? 1 : product(embedding) * stride + pick(3);
  }

  long long offset(long long member, const Sizes& point) const {
    long long index = 0;
    for (size_t axis = 0; axis < point.size(); axis++)
      index = index * embedding[axis] + point[axis];
    return (member * distance + index * stride) * width;
  }

  long long numbers(long long batch) const {
    return offset(batch - 1, pointAt(product(extents) - 1, extents)) + width;
  }
};

template <class T>
Complex read(const std::vector<T>& data, const Side& side, long long offset) {
  return {double(data[offset]), side.width == 2 ? double(data[offset + 1]) : 0};
}

// By the definition. Half a spectrum stands for its mirror image too.
template <class T>
Complex expected(const std::vector<T>& data, const Side& in, const Sizes& sizes, long long member,
                 const Sizes& target, Mapping mapping, int direction) {
  Complex sum;
  Sizes point(sizes.size());
  for (long long i = product(in.extents); i > 0; i--) {
    double turns = 0;
    for (size_t axis = 0; axis < sizes.size(); axis++)
      turns += double(point[axis] * target[axis] % sizes[axis]) / sizes[axis];
    const Complex term =
        read(data, in, in.offset(member, point)) * std::polar(1.0, direction * 2 * M_PI * turns);
    sum += mapping != C2R ? term : term.real() * (2 * point.back() % sizes.back() == 0 ? 1 : 2);
    for (int axis = sizes.size() - 1; axis >= 0 && ++point[axis] == in.extents[axis]; axis--)
      point[axis] = 0;
  }
  return sum;
}

// A spectrum of real numbers must equal the conjugate of its mirror image, where the half holds
// both.
template <class T>
void makeSymmetric(std::vector<T>& data, const Side& in, const Sizes& sizes, long long member) {
  for (long long i = 0; i < product(in.extents); i++) {
    if (2 * (i % in.extents.back()) % sizes.back() != 0) continue;
    Sizes point = pointAt(i, in.extents);
    const long long here = in.offset(member, point);
    for (size_t axis = 0; axis < sizes.size(); axis++)
      point[axis] = (sizes[axis] - point[axis]) % sizes[axis];
    const long long there = in.offset(member, point);
    data[there] = data[here];
    data[there + 1] = T(here == there ? 0.0 : -double(data[here + 1]));
  }
}

template <class T>
bool isRight(cudaDataType real, cudaDataType complex, double tolerance, Sizes sizes,
             long long batch, Mapping mapping) {
  const bool inPlace = pick(2), isAdvanced = pick(2);
  const int direction =
      mapping == R2C || (mapping == C2C && pick(2)) ? CUFFT_FORWARD : CUFFT_INVERSE;
  Side in(sizes, mapping == R2C, mapping == C2R, mapping == R2C && inPlace);
  Side out(sizes, mapping == C2R, mapping == R2C, mapping == C2R && inPlace);
  if (isAdvanced) {
    in.scatter(batch);
    out.scatter(batch);
  }
  std::vector<T> before(std::max(in.numbers(batch), out.numbers(batch))), after(before.size());
  for (T& number : before) number = T((pick(255) - 127) / 128.0);
  for (long long member = 0; mapping == C2R && member < batch; member++)
    makeSymmetric(before, in, sizes, member);
  const size_t bytes = before.size() * sizeof(T);
  T *from, *to;
  cudaMalloc(&from, bytes);
  cudaMalloc(&to, bytes);
  cudaMemcpy(from, before.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(to, before.data(), bytes, cudaMemcpyHostToDevice);

  cufftHandle plan;
  size_t workSize;
  int status = cufftCreate(&plan);
  status |= cufftXtMakePlanMany(
      plan, sizes.size(), sizes.data(), isAdvanced ? in.embedding.data() : nullptr, in.stride,
      in.distance, mapping == R2C ? real : complex, isAdvanced ? out.embedding.data() : nullptr,
      out.stride, out.distance, mapping == C2R ? real : complex, batch, &workSize, complex);
  status |= cufftXtExec(plan, inPlace ? to : from, to, direction);
  status |= cudaMemcpy(after.data(), to, bytes, cudaMemcpyDeviceToHost);
  cufftDestroy(plan);
  cudaFree(from);
  cudaFree(to);

  bool right = status == 0;
  const long long count = product(out.extents);
  for (long long index : {0ll, count - 1, count / 2, pick(count), pick(count), pick(count)}) {
    const long long member = pick(batch);
    const Sizes point = pointAt(index, out.extents);
    const Complex error = read(after, out, out.offset(member, point)) -
                          expected(before, in, sizes, member, point, mapping, direction);
    right &= std::abs(error) <= tolerance * std::sqrt(product(sizes));
  }
  if (!inPlace) {
    for (long long i = 0; i < batch * count; i++) {
      const long long offset = out.offset(i / count, pointAt(i % count, out.extents));
      std::copy_n(&before[offset], out.width, &after[offset]);
    }
    right &= std::equal(before.begin(), before.end(), after.begin());
  }
  if (!right)
    printf(
        "wrong: status %d, %zu-byte numbers, mapping %d, rank %zu, %lld points, batch %lld, in "
        "place %d, advanced %d\n",
        status, sizeof(T), mapping, sizes.size(), product(sizes), batch, inPlace, isAdvanced);
  return right;
}

int inBothPrecisions(const Sizes& sizes, long long batch, Mapping mapping) {
  const bool single = isRight<float>(CUDA_R_32F, CUDA_C_32F, 5e-6, sizes, batch, mapping);
  return single + isRight<double>(CUDA_R_64F, CUDA_C_64F, 1e-12, sizes, batch, mapping);
}

int main(int count, char** arguments) {
  int small = 0, large = 0, halves = 0;
  for (int i = 0; i < (count > 1 ? atoi(arguments[1]) : 150); i++) {
    Sizes sizes(1 + pick(3));
    for (long long& size : sizes) size = 1 + pick(pick(3) == 0 ? 3 : sizes.size() == 1 ? 700 : 20);
    small += inBothPrecisions(sizes, 1 + pick(pick(4) == 0 ? 22 : 3), Mapping(i % 3));
  }
  for (Mapping mapping : {C2C, R2C, C2R}) {
    // Lines that are folded, or too odd for it, and arrays that threads share.
    for (const Sizes& sizes :
         {Sizes{8192}, {2 * 63 * 67}, {10007}, {2 * 11 * 1009}, {3 * 3375}, {4100, 2}, {300, 256}})
      large += inBothPrecisions(sizes, 1 + pick(2), mapping);
    large += inBothPrecisions({1 << 18}, 1, mapping);
    for (const Sizes& sizes : {Sizes{64}, {8, 16}}) {
      halves += isRight<__half>(CUDA_R_16F, CUDA_C_16F, 5e-3, sizes, 3, mapping);
      halves += isRight<__nv_bfloat16>(CUDA_R_16BF, CUDA_C_16BF, 4e-2, sizes, 3, mapping);
    }
  }
  printf("right: %d small, %d large, %d in half precision\n", small, large, halves);
}
