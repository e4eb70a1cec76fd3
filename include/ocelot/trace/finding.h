#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ocelot/trace/source_location.h"

namespace ocelot {

// A mistake in the program, as data. Rendering is the sink's job.
struct Finding {
  std::string kind;     // "out-of-bounds", "misaligned", "use-after-free"...
  std::string message;  // One sentence.
  std::vector<SourceLocation> locations;
  std::vector<std::string> notes;
  std::string key;          // Findings with one kind and key are merged; empty means the message.
  std::uint64_t count = 1;  // How often it happened.
  std::string kernel;       // Mangled; empty if no kernel is involved.
};

// Thread-safe.
class FindingSink {
 public:
  virtual ~FindingSink() = default;
  virtual void report(Finding finding) = 0;
  // Stands in for a finding that is still being counted, so that a hang or a kill cannot lose it.
  // The next report with the same key takes its place.
  virtual void preview(Finding finding) = 0;
};

}  // namespace ocelot
