// The program behind tests/checkpoints/hardware/textures: objects of every shape, whose handles lie
// in memory, and registered host memory. It prints a checksum of each kernel's results.
#include <cstdio>
#include <cstring>
#include <vector>

constexpr int kThreads = 32, kSide = 8;

struct Objects {
  cudaTextureObject_t linear, pitched, line, lines, colours, planes, volume, cube, cubes, mipmap,
      view;
  cudaSurfaceObject_t canvas, sameCanvas, block;
  cudaTextureObject_t ofCanvas;
};

__global__ void sample(const Objects* all, int linearWidth, float* out) {
  const Objects o = *all;
  const int t = threadIdx.x;
  const float x = t * 0.043f - 0.15f, y = 1.1f - t * 0.037f, z = t * 0.031f;
  const float4 colour = tex2D<float4>(o.colours, x, y),
               four = tex2Dgather<float4>(o.colours, x, y, 1);
  const float results[] = {static_cast<float>(tex1Dfetch<short>(o.linear, linearWidth - 1 - t)),
                           tex2D<float>(o.pitched, x * kSide, y * kSide),
                           tex1D<float>(o.line, x),
                           tex1DLayered<float>(o.lines, x, t % 3),
                           colour.x,
                           colour.w,
                           four.x,
                           four.z,
                           tex2DLayered<float>(t % 2 ? o.planes : o.view, x, y, t % 3),
                           tex3D<float>(o.volume, x, y, z),
                           texCubemap<float>(o.cube, x - 0.5f, y - 0.4f, z - 0.6f),
                           texCubemapLayered<float>(o.cubes, z - 0.5f, x - 0.4f, y - 0.6f, t % 2),
                           tex2DLod<float>(o.mipmap, x, y, t * 0.11f)};
  memcpy(out + t * 16, results, sizeof results);
}

__global__ void paint(const Objects* all) {
  const int x = threadIdx.x % kSide * 4, y = threadIdx.x / kSide;
  const float old = surf3Dread<float>(all->block, x, y, 2);
  surf2Dwrite(old + y, y % 2 ? all->canvas : all->sameCanvas, x, y);
  surf3Dwrite(old * 2, all->block, x, y, 5);
}

__global__ void look(cudaTextureObject_t canvas, cudaSurfaceObject_t block, const float* in,
                     float* out) {
  const int x = threadIdx.x % kSide, y = threadIdx.x / kSide;
  out[threadIdx.x] = tex2D<float>(canvas, x, y) + surf3Dread<float>(block, x * 4, y, 5) * in[x];
}

// Bytes that are modest floats too.
std::vector<float> pattern(size_t count) {
  static unsigned state = 1;
  std::vector<float> values(count);
  for (float& value : values) value = ((state = state * 1664525 + 1013904223) >> 12) / 3e5f;
  return values;
}

void fill(cudaArray_t array) {
  cudaExtent size;
  cudaArrayGetInfo(nullptr, &size, nullptr, array);
  size = {size.width, size.height + !size.height, size.depth + !size.depth};
  std::vector<float> values = pattern(size.width * size.height * size.depth);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {values.data(), size.width * 4, size.width, size.height};
  copy.dstArray = array;
  copy.extent = size;
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
}

template <class Texel = float>
cudaResourceDesc array(size_t height, size_t depth, unsigned flags = 0) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>();
  cudaMalloc3DArray(&resource.res.array.array, &format, {kSide, height, depth}, flags);
  fill(resource.res.array.array);
  return resource;
}

cudaResourceDesc mipmap(size_t layers) {
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {kSide, kSide, layers}, 4,
                           layers != 0 ? cudaArrayLayered : 0);
  for (unsigned index = 0; index < 4; ++index) {
    cudaArray_t level;
    cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, index);
    fill(level);
  }
  return resource;
}

void* upload(size_t bytes) {
  void* memory;
  cudaMalloc(&memory, bytes);
  cudaMemcpy(memory, pattern(bytes / 4).data(), bytes, cudaMemcpyHostToDevice);
  return memory;
}

cudaTextureObject_t texture(const cudaResourceDesc& resource, const cudaTextureDesc& sampling,
                            const cudaResourceViewDesc* view = nullptr) {
  cudaTextureObject_t object = 0;
  cudaCreateTextureObject(&object, &resource, &sampling, view);
  return object;
}

cudaSurfaceObject_t surface(const cudaResourceDesc& resource) {
  cudaSurfaceObject_t object = 0;
  cudaCreateSurfaceObject(&object, &resource);
  return object;
}

cudaTextureDesc filtered(cudaTextureAddressMode mode) {
  cudaTextureDesc sampling{{mode, mode, mode}, cudaFilterModeLinear};
  sampling.normalizedCoords = 1;
  sampling.mipmapFilterMode = cudaFilterModeLinear;
  sampling.mipmapLevelBias = 0.3f;
  sampling.maxMipmapLevelClamp = 2.6f;
  for (float& channel : sampling.borderColor) channel = 0.37f;
  return sampling;
}

Objects makeObjects(int linearWidth) {
  Objects o;
  cudaResourceDesc linear{cudaResourceTypeLinear}, pitched{cudaResourceTypePitch2D};
  linear.res.linear = {upload(linearWidth * 2), cudaCreateChannelDesc<short>(), linearWidth * 2ul};
  pitched.res.pitch2D = {upload(64 * kSide), cudaCreateChannelDesc<float>(), kSide, kSide, 64};
  o.linear = texture(linear, {});
  o.pitched = texture(pitched, {{}, cudaFilterModeLinear});
  o.line = texture(array(0, 0), filtered(cudaAddressModeMirror));
  o.lines = texture(array(0, 3, cudaArrayLayered), filtered(cudaAddressModeBorder));
  cudaTextureDesc colours = filtered(cudaAddressModeBorder);
  colours.readMode = cudaReadModeNormalizedFloat;
  colours.sRGB = 1;
  o.colours = texture(array<uchar4>(kSide, 0, cudaArrayTextureGather), colours);
  o.planes = texture(array(5, 3, cudaArrayLayered), filtered(cudaAddressModeWrap));
  o.volume = texture(array(3, 4), filtered(cudaAddressModeClamp));
  o.cube = texture(array(kSide, 6, cudaArrayCubemap), filtered(cudaAddressModeClamp));
  cudaTextureDesc seamless = filtered(cudaAddressModeClamp);
  seamless.seamlessCubemap = 1;
  o.cubes = texture(array(kSide, 12, cudaArrayCubemap | cudaArrayLayered), seamless);
  cudaTextureDesc steep = filtered(cudaAddressModeWrap);
  steep.maxAnisotropy = 4;
  o.mipmap = texture(mipmap(0), steep);
  const cudaResourceViewDesc part{cudaResViewFormatFloat1, kSide, kSide, 4, 1, 2, 1, 3};
  o.view = texture(mipmap(4), filtered(cudaAddressModeMirror), &part);
  const cudaResourceDesc canvas = array(kSide, 0, cudaArraySurfaceLoadStore);
  o.canvas = surface(canvas);
  o.sameCanvas = surface(canvas);
  o.ofCanvas = texture(canvas, {});
  o.block = surface(array(4, 6, cudaArraySurfaceLoadStore));
  return o;
}

void show(const float* results, int count) {
  const cudaError_t error = cudaDeviceSynchronize();
  unsigned sum = 0;
  for (int i = 0; i < count; ++i) {
    unsigned bits;
    std::memcpy(&bits, results + i, sizeof bits);
    sum = sum * 31 + bits;
  }
  std::printf("%s %08x\n", cudaGetErrorName(error), sum);
}

// An argument is the width of the texture of linear memory.
int main(int argc, char** argv) {
  const int linearWidth = argc > 1 ? std::atoi(argv[1]) : 64;
  const Objects objects = makeObjects(linearWidth);
  Objects* all;
  cudaMalloc(&all, sizeof objects);
  cudaMemcpy(all, &objects, sizeof objects, cudaMemcpyHostToDevice);
  std::vector<float> host = pattern(1 << 16);
  float* const results = host.data();
  cudaHostRegister(results, kThreads * 16 * sizeof(float), cudaHostRegisterMapped);
  sample<<<1, kThreads>>>(all, linearWidth, results);
  show(results, kThreads * 16);
  paint<<<1, kThreads>>>(all);
  look<<<1, kThreads>>>(objects.ofCanvas, objects.block, results + kThreads, results);
  show(results, kThreads);
  std::puts(cudaGetErrorName(cudaGetLastError()));
}
