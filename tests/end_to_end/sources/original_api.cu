// Uses Ocelot as programs for the original did. The argument is the path of on_paper.ptx.
#include <ocelot/api/interface/ocelot.h>
#include <ocelot/executive/interface/ExecutableKernel.h>
#include <ocelot/trace/TraceGenerator.h>
#include <ocelot/trace/interface/TraceEvent.h>

#include <cstdio>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

__global__ void fill(int* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x; }

struct Watcher : trace::TraceGenerator {
  void initialize(const executive::ExecutableKernel& kernel) override {
    if (!verbose) return;
    std::printf("%s grid %d block %d shared %u arguments %u width %d\n", kernel.name.c_str(),
                kernel.gridDim().x, kernel.blockDim().x, kernel.totalSharedMemorySize(),
                kernel.argumentMemorySize(), kernel.device->properties().SIMDWidth);
  }

  void event(const trace::TraceEvent& event) override {
    before += event.active.count();
    inTurn = inTurn && event.blockId.x >= block && (block < 0 || std::this_thread::get_id() == id);
    block = event.blockId.x;
    id = std::this_thread::get_id();
    const ir::PTXInstruction& instruction = *event.instruction;
    if (!verbose || block != 1) return;
    if (instruction.opcode == ir::PTXInstruction::Bra && event.active[0])
      std::printf("branch %llu: %zu %zu\n", event.PC, event.taken.count(),
                  event.fallthrough.count());
    if (instruction.addressSpace == ir::PTXInstruction::Shared && event.active[47]) {
      std::printf("%s %s: %zu of %zu threads from %zu, %u bytes, last at %llu\n",
                  ir::PTXInstruction::toString(instruction.opcode).c_str(),
                  instruction.d.toString().c_str(), event.memory_addresses.size(),
                  event.active.size(), event.active.find_first(), event.memory_size,
                  event.memory_addresses.back());
    }
  }

  void postEvent(const trace::TraceEvent& event) override { after += event.active.count(); }
  void finish() override {
    ++launches;
    block = -1;
  }

  bool verbose = false, inTurn = true;
  std::size_t before = 0, after = 0;
  int launches = 0, block = -1;
  std::thread::id id;
};

void launch(const char* module, const char* kernel, int* buffer, int blocks = 2, int threads = 48) {
  cudaConfigureCall(dim3(blocks), dim3(threads));
  cudaSetupArgument(&buffer, sizeof buffer, 0);
  ocelot::launch(module, kernel);
}

int firstOf(const int* buffer) {
  int value = -1;
  cudaMemcpy(&value, buffer, sizeof value, cudaMemcpyDefault);
  return value;
}

template <class Action>
void printFailure(Action action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    std::puts(error.what());
  }
}

void generators(int* buffer) {
  launch("on paper", "paper", buffer);  // So that it has been decoded without them.
  Watcher once, always;
  once.verbose = true;
  ocelot::addTraceGenerator(once);
  ocelot::addTraceGenerator(always, true);
  launch("on paper", "paper", buffer);
  std::printf("once %zu %zu\n", once.before, once.after);
  launch("on paper", "loop", buffer);
  std::printf("always %zu %zu\n", always.before, always.after);
  fill<<<256, 64>>>(buffer);
  ocelot::clearTraceGenerators();
  launch("on paper", "paper", buffer);
  std::printf("first %d, launches %d %d, in turn %d\n", firstOf(buffer), once.launches,
              always.launches, always.inTurn);
}

double scaled(int a, float x, long long b, double y) { return a * x + b * y; }

void externals(int* buffer) {
  std::istringstream ptx(R"(.version 8.0
    .target sm_90
    .address_size 64
    .extern .func (.param .f64 r) scaled(.param .s32 a, .param .f32 x, .param .s64 b, .param .f64 y);
    .entry caller(.param .u64 out) {
      .reg .f64 %r; .reg .b32 %i; .reg .b64 %out;
      .param .f64 r; .param .s32 a; .param .f32 x; .param .s64 b; .param .f64 y;
      st.param.s32 [a], -2; st.param.f32 [x], 1.5; st.param.s64 [b], 10; st.param.f64 [y], 4.5;
      call (r), scaled, (a, x, b, y);
      ld.param.f64 %r, [r]; cvt.rzi.s32.f64 %i, %r;
      ld.param.u64 %out, [out]; st.global.s32 [%out], %i;
    })");
  ocelot::registerPTXModule(ptx, "calls");
  ocelot::registerExternalFunction("scaled", reinterpret_cast<void*>(scaled));
  launch("calls", "caller", buffer, 1, 1);
  std::printf("external %d: %d\n", ocelot::isExternalFunction("scaled"), firstOf(buffer));
  ocelot::removeExternalFunction("scaled");
  std::printf("external %d\n", ocelot::isExternalFunction("scaled"));
  ocelot::unregisterModule("calls");
  printFailure([&] { launch("calls", "caller", buffer); });
}

struct Replacement : transforms::Pass {
  void run(const std::string& module, std::string& ptx) override {
    if (module == "broken") throw std::runtime_error("no way");
    ptx.replace(ptx.find("1000"), 4, "2000");
  }
};

void registerFetcher(const char* name) {
  std::istringstream ptx(R"(.version 8.0
    .target sm_90
    .address_size 64
    .global .texref table;
    .entry fetch(.param .u64 out) {
      .reg .f32 %f<4>; .reg .b32 %i; .reg .b64 %out;
      mov.b32 %i, 1; tex.1d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [table, {%i}];
      mul.f32 %f0, %f0, 1000.0; cvt.rni.s32.f32 %i, %f0;
      ld.param.u64 %out, [out]; st.global.s32 [%out], %i;
    })");
  ocelot::registerPTXModule(ptx, name);
}

void passesAndTextures(int* buffer) {
  unsigned char* texels = nullptr;
  cudaMalloc(&texels, 4);
  cudaMemset(texels, 51, 4);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<unsigned char>();
  textureReference table{};
  std::printf("unregistered %d\n",
              cudaBindTexture(nullptr, &table, texels, &format, 4) == cudaErrorInvalidTexture);
  Replacement pass;
  ocelot::addPTXPass(pass);
  registerFetcher("broken");
  printFailure([&] { launch("broken", "fetch", buffer); });
  for (const char* module : {"with pass", "without"}) {
    registerFetcher(module);
    ocelot::registerTexture(&table, module, "table", true);
    cudaBindTexture(nullptr, &table, texels, &format);
    launch(module, "fetch", buffer, 1, 1);
    std::printf("%s: %d\n", module, firstOf(buffer));
    ocelot::removePTXPass(pass);
  }
  std::printf("unbound %d\n", cudaUnbindTexture(&table));
  printFailure([&] { ocelot::registerTexture(&table, "without", "absent", false); });
}

// The host would return such a structure through a pointer that nobody has given it.
void externalWithLargeResult(int* buffer) {
  std::istringstream ptx(R"(.version 8.0
    .target sm_90
    .address_size 64
    .extern .func (.param .align 8 .b8 r[24]) large();
    .entry caller(.param .u64 out) {
      .param .align 8 .b8 r[24];
      call (r), large, ();
    })");
  ocelot::registerPTXModule(ptx, "large result");
  ocelot::registerExternalFunction("large", reinterpret_cast<void*>(+[] { return double3{}; }));
  launch("large result", "caller", buffer, 1, 1);
  std::printf("large result: %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

int main(int, char** argv) {
  std::ifstream file(argv[1]);
  ocelot::registerPTXModule(file, "on paper");
  int* buffer = nullptr;
  cudaMalloc(&buffer, 256 * 64 * sizeof(int));
  generators(buffer);
  passesAndTextures(buffer);
  externals(buffer);

  printFailure([&] { launch("on paper", "absent", buffer); });
  ocelot::clearErrors();
  std::printf("error %d\n", cudaGetLastError());

  int* const moved = static_cast<int*>(ocelot::contextSwitch(1, 0).at(buffer));
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, moved);
  std::printf("moved to %d: %d\n", attributes.device, firstOf(moved));

  executive::DeviceProperties properties;
  ocelot::getDeviceProperties(properties);
  std::printf("capability %d.%d\n", properties.major, properties.minor);

  ocelot::reset();
  printFailure([&] { ocelot::unregisterModule("on paper"); });
  ocelot::limitWorkerThreads(2);
  cudaMalloc(&buffer, 256 * 64 * sizeof(int));
  fill<<<256, 64>>>(buffer);
  std::printf("last %d\n", firstOf(buffer + 256 * 64 - 1));
  externalWithLargeResult(buffer);
}
