// One run of a target after another, and the debuggers inside its processes. One of those is
// stopped at a time; any other that stops waits for its turn.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <string_view>

#include "tools/debug/child.h"
#include "trace/debugger/session.h"

namespace ocelot::debugger {

class Debuggee {
 public:
  class Listener {
   public:
    enum class Origin : std::uint8_t { Debugger, ProgramOutput, ProgramErrors };

    virtual void print(Origin origin, std::string_view text) = 0;
    virtual void stopped(const StopNotice& notice) = 0;
    virtual void ended(const tools::Ending& ending) = 0;

   protected:
    ~Listener() = default;
  };

  // Throws Error.
  Debuggee(Target target, Listener& listener, bool capturesStreams);
  ~Debuggee();

  Target& target() { return target_; }
  // A change reaches the program with the next request, or else while it runs.
  Setup& changeSetup();

  bool isAlive() const { return child_.has_value(); }
  bool isStopped() const { return stopped_ != nullptr; }
  bool isRunning() const { return isAlive() && !isStopped(); }
  bool runsKernel() const;

  // Ends an earlier run. Throws Error.
  void start();
  // Asks for a stop at the next instruction of any kernel.
  void interrupt() { interrupted_ = true; }
  // Holds a program that runs no kernel, until a command lets it go on. It might be reading the
  // terminal.
  void suspend() { child_->suspend(true); }
  // The listener is not told.
  void kill();
  // A command or a query. The process that is stopped answers, if there is one.
  Reply ask(const Message& request);

  enum class Wake : std::uint8_t { Nothing, Program, Other };
  // Waits for the program or for input on the other descriptor, and tells the listener what the
  // program has done. With -1 milliseconds there is no limit.
  Wake wait(int other, int milliseconds);

 private:
  struct Peer {
    explicit Peer(int descriptor) : channel(descriptor) {}

    Channel channel;
    std::uint64_t edition = 0;  // Of the setup that it was last sent.
    bool isBusy = false, isInterrupted = false;
  };

  void obey(Action action);
  bool isBehind(const Peer& peer) const;
  void update(Peer& peer);
  void accept();
  // Gives a reply; deals with any other message. The peer is gone if its process has ended.
  std::optional<Reply> hear(Peer& peer);
  void relayOutput();
  tools::Ending finishRun();

  Target target_;
  Listener& listener_;
  const bool capturesStreams_;
  Session session_;
  bool knowsModules_ = false;
  Doorway doorway_;

  std::optional<Child> child_;
  std::list<Peer> peers_;
  Peer* stopped_ = nullptr;
  bool interrupted_ = false, detached_ = false;
};

}  // namespace ocelot::debugger
