// How `ocelot debug` and the debugger inside a program talk: in lists of strings, over a socket.
//
//   From the program:  busy | idle | output TEXT | setup ... | stopped ... | reply ...
//   To it:             setup ... | interrupt [no] | shown | command LINE | query NAME ...
//
// A command or query goes only to a program that has stopped, and gets a setup and a reply.
// Output gets `shown`.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ocelot::debugger {

// The name of the socket, in the program's environment.
inline constexpr const char* kSocketVariable = "OCELOT_DEBUGGER";
inline constexpr const char* kPrompt = "(ocelot-dbg) ";

using Message = std::vector<std::string>;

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

class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  Channel(const Channel&) = delete;
  ~Channel();

  // Gives a descriptor, or throws Error.
  static int connectTo(const std::string& doorway);

  int descriptor() const { return descriptor_; }
  pid_t otherProcess() const;
  // If the other side is gone, the next receive() tells.
  void send(const Message& message) const;
  std::optional<Message> receive() const;
  bool hasInput() const;

 private:
  int descriptor_;
};

// Where programs connect. It is no file, so nothing is left if the debugger is killed.
class Doorway {
 public:
  Doorway();  // Throws Error.

  const std::string& name() const { return name_; }
  int descriptor() const { return socket_.descriptor(); }
  // The descriptor of a connection that is waiting. Those of other users are closed.
  std::optional<int> admit() const;

 private:
  Channel socket_;
  std::string name_;
};

// A line of the standard input, without taking more of it from the program. Nothing at its end.
std::optional<std::string> readInputLine();

}  // namespace ocelot::debugger
