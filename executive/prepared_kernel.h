#pragma once

namespace ocelot::executive {

// What a device keeps of a kernel between launches.
class PreparedKernel {
 public:
  virtual ~PreparedKernel() = default;
};

}  // namespace ocelot::executive
