// Prints how many instructions each launch has run.
//   g++ -std=c++20 -shared -fPIC $(OcelotConfig -x) count_instructions.cpp -o count.so
//   ocelot run --plugin count.so ./a.out
#include <ocelot/trace.h>

#include <bit>
#include <iostream>
#include <map>

using namespace ocelot;

class InstructionCounter final : public Generator {
 public:
  Events subscriptions() const override { return Events::Launches | Events::Runs; }

  // Some lanes of a warp enter a straight run of instructions.
  void run(const RunEvent& event) override {
    counts_[event.launch.id] += event.instructions.size() * std::popcount(event.lanes);
  }

  void launchEnds(const LaunchInfo& launch) override {
    std::cerr << launch.kernel << ": " << counts_[launch.id] << " thread instructions\n";
    counts_.erase(launch.id);
  }

 private:
  std::map<std::uint64_t, std::uint64_t> counts_;
};

OCELOT_PLUGIN(InstructionCounter)
