#include "tools/debug/console.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "support/files.h"
#include "support/text.h"
#include "tools/debug/debuggee.h"
#include "tools/debug/line_editor.h"
#include "tools/exit_status.h"
#include "trace/debugger/prompt.h"

namespace ocelot::debugger {
namespace {

using Wake = Debuggee::Wake;

constexpr std::size_t kLargestScript = 16 << 20;
constexpr unsigned kDeepestScript = 20;
// After Ctrl-C, a program that is between two kernels gets this long to begin the next.
constexpr int kMillisecondsForKernel = 500;

// Makes Ctrl-C something that poll() can wait for.
class InterruptKey {
 public:
  InterruptKey() {
    if (pipe2(ends_, O_CLOEXEC | O_NONBLOCK) != 0) throw Error(std::strerror(errno));
    struct sigaction action{};
    action.sa_handler = [](int) { [[maybe_unused]] const ssize_t done = write(ends_[1], "", 1); };
    sigaction(SIGINT, &action, nullptr);
  }

  int descriptor() const { return ends_[0]; }
  void forget() const {
    for (char press = 0; read(ends_[0], &press, 1) == 1;) {
    }
  }

 private:
  static inline int ends_[2];
};

class Console final : Debuggee::Listener {
 public:
  explicit Console(Target target) : debuggee_(std::move(target), *this, false) {}

  int run(const ConsoleOptions& options) {
    bool failed = false;
    for (const std::string& command : options.commands) failed |= !quits_ && !attempt(command);
    if (!options.isBatch && !quits_) converse();
    debuggee_.kill();
    if (failed && options.isBatch) return tools::kFailure;
    return options.returnsProgramStatus ? programStatus_ : 0;
  }

 private:
  void print(Origin, std::string_view text) override { say(text); }
  void stopped(const StopNotice& notice) override { say(notice.output); }
  void ended(const tools::Ending& ending) override {
    programStatus_ = ending.status;
    const char* const what = debuggee_.target().isCheckpoint() ? "replay" : "program";
    say(ending.signal != 0
            ? fmt::format("[The {} was killed: {}]\n", what, strsignal(ending.signal))
        : ending.status != 0 ? fmt::format("[The {} exited with code {}]\n", what, ending.status)
                             : fmt::format("[The {} exited normally]\n", what));
  }

  static void say(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }

  void converse() {
    LineEditor editor;
    if (!debuggee_.isAlive() && isatty(STDIN_FILENO) != 0)
      say("Type \"start\" to stop in the first kernel, or \"help\" for the commands.\n");
    while (!quits_) {
      const std::optional<std::string> line = editor.read(promptFor(collects_));
      if (!line) return say("quit\n");
      attempt(*line);
    }
  }

  bool attempt(const std::string& line) {
    try {
      execute(line, 0);
      return true;
    } catch (const Error& error) {
      fmt::print(stderr, "{}\n", error.what());
      return false;
    }
  }

  void execute(const std::string& line, unsigned depth) {
    while (!collects_ && debuggee_.wait(-1, 0) != Wake::Nothing) {
    }
    key_.forget();
    const Reply reply = debuggee_.ask({"command", line});
    say(reply.output);
    collects_ = reply.action == Action::Collect;
    if (!reply.error.empty()) throw Error(reply.error);
    switch (reply.action) {
      case Action::Stay:
      case Action::Collect: break;
      case Action::Resume:
      case Action::Detach: return awaitStop();
      case Action::Run:
      case Action::Start: return start(reply.argument, reply.action == Action::Start);
      case Action::SetArguments: return setArguments(reply.argument);
      case Action::Source: return runScript(reply.argument, depth + 1);
      case Action::Kill: return kill();
      case Action::Quit: quits_ = true; break;
    }
  }

  void requireProgram() const {
    if (!debuggee_.isAlive()) throw Error("The program is not being run.");
  }

  void setArguments(const std::string& text) {
    if (debuggee_.target().isCheckpoint()) throw Error("A checkpoint takes no arguments.");
    debuggee_.target().setArguments(text);
  }

  void start(const std::string& arguments, bool stopsAtKernel) {
    if (!arguments.empty()) setArguments(arguments);
    debuggee_.start();
    debuggee_.changeSetup().stopsAtFirstKernel = stopsAtKernel;
    awaitStop();
  }

  void kill() {
    requireProgram();
    debuggee_.kill();
    say("[The program was killed]\n");
  }

  void awaitStop() {
    requireProgram();
    bool interrupted = false;
    while (debuggee_.isRunning()) {
      const Wake wake =
          debuggee_.wait(key_.descriptor(), interrupted ? kMillisecondsForKernel : -1);
      if (wake == Wake::Other) key_.forget();
      if (wake == Wake::Program || !debuggee_.isRunning()) continue;
      if (interrupted && (wake == Wake::Other || !debuggee_.runsKernel())) {
        debuggee_.suspend();
        return say("\nInterrupted in host code, which only `ocelot gdb` can show.\n");
      }
      interrupted = true;
      debuggee_.interrupt();
    }
  }

  // As in gdb, an error ends it.
  void runScript(const std::string& path, unsigned depth) {
    if (path.empty()) throw Error("Argument required (a file of commands).");
    if (depth > kDeepestScript) throw Error("Scripts are nested too deeply.");
    const std::vector<std::string> lines = splitLines(plainText(readFile(path, kLargestScript)));
    for (std::size_t index = 0; index < lines.size() && !quits_; ++index) {
      try {
        if (!trimmed(lines[index]).empty()) execute(lines[index], depth);
      } catch (const Error& error) {
        if (depth > 1) throw;
        throw Error(fmt::format("{}:{}: {}", path, index + 1, error.what()));
      }
    }
    if (collects_) execute("end", depth);
  }

  InterruptKey key_;
  Debuggee debuggee_;
  int programStatus_ = tools::kFailure;  // Until it has ended by itself.
  bool collects_ = false, quits_ = false;
};

}  // namespace

int runConsole(Target target, const ConsoleOptions& options) {
  return Console(std::move(target)).run(options);
}

}  // namespace ocelot::debugger
