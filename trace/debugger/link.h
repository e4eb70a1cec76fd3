// The way from a debugged process to its user.
#pragma once

#include <memory>
#include <optional>

#include "trace/debugger/protocol.h"

namespace ocelot::debugger {

class Link {
 public:
  virtual ~Link() = default;
  // False if the program has only its own standard input and output.
  virtual bool hasFrontEnd() const = 0;
  virtual void send(const Message& message) = 0;
  // Nothing once the user is gone.
  virtual std::optional<Message> receive() = 0;
  virtual bool hasInput() const = 0;
};

// To `ocelot debug` if that has started the program, and otherwise to the standard streams, as
// the original debugger's was. Throws Error.
std::unique_ptr<Link> openLink();

}  // namespace ocelot::debugger
