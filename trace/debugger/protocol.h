// How `ocelot debug` and the debugger inside a program talk, in messages over a Channel.
//
//   From the program:  busy | idle | output TEXT | setup ... | stopped ... | reply ...
//   To it:             setup ... | interrupt [no] | shown | command LINE | query NAME ...
//
// A command or query goes only to a program that has stopped, and gets a setup and a reply.
// Output gets `shown`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/channel.h"

namespace ocelot::debugger {

// The name of the socket, in the program's environment.
inline constexpr const char* kSocketVariable = "OCELOT_DEBUGGER";

// What a command leaves for others to do.
enum class Action : std::uint8_t {
  Stay,
  Collect,  // The next lines belong to it.
  Resume,
  Detach,
  Run,
  Start,
  SetArguments,
  Source,
  Kill,
  Quit,
};

struct Reply {
  Action action = Action::Stay;
  std::string argument;  // The action's.
  std::string output, error;
  std::vector<std::string> fields;  // A query's rows, one after another.

  Message encode() const;
  static Reply decode(const Message& message);
};

struct StopNotice {
  std::string reason;  // As the Debug Adapter Protocol names it.
  std::string description, output;
  int thread = 0;  // 0 in host code.
  int breakpoint = 0;

  Message encode() const;
  static StopNotice decode(const Message& message);
};

}  // namespace ocelot::debugger
