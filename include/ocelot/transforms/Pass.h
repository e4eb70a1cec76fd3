// A change to the PTX of modules, for ocelot::addPTXPass. The original GPU Ocelot's passes worked
// on its IR; these work on the text.
#pragma once

#include <string>

namespace transforms {

class Pass {
 public:
  virtual ~Pass() = default;

  // It may not call CUDA. If it throws a std::exception, the module fails to load.
  virtual void run(const std::string& module, std::string& ptx) = 0;
};

}  // namespace transforms
