// Attaches generators to a kernel that has already run. The argument is the path of on_paper.ptx.
#include <ocelot/api/ocelot.h>
#include <ocelot/trace.h>

#include <atomic>
#include <cstdio>
#include <fstream>
#include <stdexcept>

using namespace ocelot;

struct Counter : Generator {
  explicit Counter(Events wanted) : events(wanted) {}

  Events subscriptions() const override { return events; }
  bool threadSafe() const override { return true; }
  void run(const RunEvent& event) override { count += event.instructions.size(); }
  void function(const FunctionEvent& event) override {
    event.probes.push_back({11, [this](const ProbeEvent&) { ++count; }});
  }
  void blockBegins(const BlockEvent& event) override { workers |= 1U << event.worker; }

  Events events;
  std::atomic<unsigned> count = 0, workers = 0;
};

int main(int, char** argv) {
  std::ifstream file(argv[1]);
  registerPTXModule(file, "m");
  void* buffer = nullptr;
  cudaMalloc(&buffer, 1024);
  const auto run = [&](int blocks) {
    cudaConfigureCall(blocks, 48);
    cudaSetupArgument(buffer, 0);
    launch("m", "paper");
  };
  run(2);
  for (const Events events : {Events::Runs, Events::Runs, Events::Functions, Events::Functions}) {
    Counter counter(events);
    addTraceGenerator(counter);
    run(2);
    run(2);
    std::printf("%u ", counter.count.load());
  }

  limitWorkerThreads(1);
  Counter blocks(Events::Blocks);
  addTraceGenerator(blocks);
  run(20000);
  std::printf("on %d\n", __builtin_popcount(blocks.workers));

  Counter host(Events::ApiCalls);
  try {
    addTraceGenerator(host);
  } catch (const std::runtime_error&) {
    generatorServices()->findings().report({.kind = "refused", .message = "it needs a plugin"});
  }
}
