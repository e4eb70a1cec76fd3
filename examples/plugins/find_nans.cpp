// A checker: reports where a kernel first makes a NaN out of numbers, as 0 * inf does.
//   g++ -std=c++20 -shared -fPIC $(OcelotConfig -x) find_nans.cpp -o nans.so
//   ocelot run --plugin nans.so ./a.out
#include <ocelot/trace.h>

#include <bit>
#include <cmath>

using namespace ocelot;

class NanFinder final : public Generator {
 public:
  explicit NanFinder(std::shared_ptr<GeneratorServices> services) : services_(services) {}

  Events subscriptions() const override { return Events::Instructions; }
  void beforeInstruction(const InstructionEvent& event) override { given_ = lanesWithNan(event); }

  void afterInstruction(const InstructionEvent& event) override {
    const auto& listed = event.instruction.listing().instructions[event.instruction.index()];
    const bool computes = listed.has("f32") && listed.opcode != "ld" && listed.opcode != "cvt";
    if (!computes || (lanesWithNan(event) & ~given_) == 0) return;
    services_->findings().report({.kind = "nan",
                                  .message = "a NaN is made by " + event.instruction.text(),
                                  .locations = event.instruction.sourceChain(),
                                  .kernel = std::string(event.launch.kernel)});
  }

 private:
  static LaneMask lanesWithNan(const InstructionEvent& event) {
    LaneMask found = 0;
    for (const RegisterValues& row : event.registers) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const auto bits = static_cast<std::uint32_t>(row.values[lane]);
        if (std::isnan(std::bit_cast<float>(bits))) found |= 1U << lane;
      }
    }
    return found & event.lanes;
  }

  std::shared_ptr<GeneratorServices> services_;
  LaneMask given_ = 0;  // The lanes that had one already.
};

OCELOT_PLUGIN(NanFinder)
