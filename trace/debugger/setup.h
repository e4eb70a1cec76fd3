// What the user has asked for. It outlives the program, so `ocelot debug` and the debugger inside
// the program hand it to each other.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/debugger/expression.h"
#include "trace/debugger/locations.h"
#include "trace/debugger/protocol.h"

namespace ocelot::debugger {

// What a watchpoint watches. Only the process in which it was set knows.
struct Watch {
  Type type;
  ThreadId thread;
  std::uint64_t launch = 0;
  // Either memory,
  std::optional<Address> address;
  MemorySpace space = MemorySpace::Global;
  // or an expression in one frame of that thread.
  std::optional<Expression> expression;
  Activation activation;

  bool outlivesLaunch() const {
    return address && (space == MemorySpace::Global || space == MemorySpace::Constant);
  }
};

struct Breakpoint {
  enum class Kind : std::uint8_t { Code, Write, Read, Access };

  int number = 0;
  Kind kind = Kind::Code;
  std::string what;  // A location, or the watched expression.
  std::string threadText, condition, commands;
  bool enabled = true, temporary = false;
  std::uint64_t hits = 0, ignored = 0;

  CodeLocation location;
  ThreadChoice threads;
  std::optional<Expression> test;
  std::shared_ptr<const Watch> watch;

  // Makes those from the texts. Throws Error.
  void compile();
  std::string title() const;  // "Breakpoint 1"
};

struct Display {
  int number;
  std::string text;  // With its format.
};

struct Setup {
  std::vector<Breakpoint> breakpoints;
  std::vector<Display> displays;
  int lastBreakpoint = 0, lastDisplay = 0;
  std::string repeated;     // What an empty line stands for.
  std::string directories;  // With sources; a line each.
  std::uint64_t mostElements = 200;
  bool stopsAtFirstKernel = false, stopsAtEveryKernel = false, stopsAtFindings = true;
  bool relaysOutput = false;  // The program has no standard output of its own.
  std::uint64_t edition = 0;  // `ocelot debug` counts its changes.
  // Changes when the code's breakpoints may have. It is not handed on.
  std::uint64_t revision = 1;

  Breakpoint* find(int number);
  void erase(int number);

  Message encode() const;
  void decode(const Message& message);
  static std::uint64_t editionOf(const Message& message);
};

}  // namespace ocelot::debugger
