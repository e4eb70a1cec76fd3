// The original GPU Ocelot's interface for generators. New ones should use ocelot/trace.h.
#pragma once

#include <string>

namespace executive {
struct ExecutableKernel;
}

namespace trace {

struct TraceEvent;

class TraceGenerator {
 public:
  virtual ~TraceGenerator() = default;

  virtual void initialize(const ::executive::ExecutableKernel&) {}
  virtual void event(const TraceEvent&) {}      // Before an instruction takes effect,
  virtual void postEvent(const TraceEvent&) {}  // and after it.
  virtual void finish() {}

  std::string database;  // If it is empty, addTraceGenerator sets it to the key trace.database.
};

}  // namespace trace
