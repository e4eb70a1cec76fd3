#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "executive/device.h"
#include "executive/llvm/llvm_device.h"

#include "ocelot/trace/generator.h"

namespace ocelot::test {

// A device with one kernel, `k(.param .u64 out)`, whose body finds these registers set:
// %out (the buffer), %t (tid.x) and %mine (the address of the thread's own word).
class Machine {
 public:
  static constexpr std::size_t kWords = 4096;

  struct Setup {
    std::string body, declarations;
    executive::DeviceOptions options{1};
    std::shared_ptr<Generator> generator;
    std::optional<jit::Options> compiling;
  };

  explicit Machine(const Setup& setup)
      : hooks_(watchedBy(setup.generator)),
        device_(setup.compiling ? jit::makeDevice(memory_, *hooks_, setup.options, *setup.compiling)
                                : executive::makeEmulatedDevice(memory_, *hooks_, setup.options)),
        module_({{"test.ptx", textOf(setup)}}, memory_) {}

  executive::LaunchResult launch(Dim3 grid, Dim3 block) {
    executive::Launch launch{module_.findKernel("k"), grid, block};
    launch.parameters.resize(sizeof out_);
    std::memcpy(launch.parameters.data(), &out_, sizeof out_);
    device_->prepare(*launch.kernel);
    return device_->run(launch);
  }

  std::vector<std::uint32_t> words(std::size_t count) const {
    const auto* first = reinterpret_cast<const std::uint32_t*>(memory_.resolve(out_, count * 4));
    return {first, first + count};
  }
  executive::Device& device() { return *device_; }

 private:
  static std::unique_ptr<executive::Hooks> watchedBy(const std::shared_ptr<Generator>& generator) {
    auto hooks = std::make_unique<executive::Hooks>();
    if (generator) hooks->add(generator);
    return hooks;
  }

  static std::string textOf(const Setup& setup) {
    return ".version 9.0\n.target sm_90a\n.address_size 64\n" + setup.declarations + R"(
      .visible .entry k(.param .u64 out) {
        .reg .pred %p<10>; .reg .b32 %t, %r<40>; .reg .b64 %out, %mine, %rd<10>; .reg .f32 %f<4>;
        ld.param.u64 %out, [out];
        mov.u32 %t, %tid.x;
        mad.wide.u32 %mine, %t, 4, %out;
      )" + setup.body +
           "\n}\n";
  }

  std::unique_ptr<executive::Hooks> hooks_;
  executive::DeviceMemory memory_{*hooks_};
  std::unique_ptr<executive::Device> device_;
  executive::Module module_;
  Address out_ = memory_.allocate({kWords * 4}).value();
};

}  // namespace ocelot::test
