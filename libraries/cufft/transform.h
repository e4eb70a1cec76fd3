// A whole problem, as work in a stream.
#pragma once

#include <memory>

#include "libraries/cufft/problem.h"
#include "ocelot/library.h"

namespace ocelot::libraries::cufft {

// In place, the rows of real numbers are padded.
struct Execution {
  Address in, out;
  bool isForward, isPadded;
};

// Thread-safe. Its tables are made at the first run.
class Transform {
 public:
  virtual ~Transform() = default;
  virtual void run(LibraryWork& work, const Execution& execution) = 0;
};

std::shared_ptr<Transform> makeTransform(const Problem& problem);

}  // namespace ocelot::libraries::cufft
