#pragma once

#include <memory>

namespace ocelot::executive {

class Hooks;

// What a device keeps of a kernel between launches.
class PreparedKernel {
 public:
  virtual ~PreparedKernel() = default;

  std::shared_ptr<const Hooks> hooks;  // Those that it was prepared for.
};

}  // namespace ocelot::executive
