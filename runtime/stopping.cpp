#include "runtime/stopping.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "executive/memory/gdb_view.h"
#include "executive/supervision.h"
#include "ocelot/trace/launch_info.h"
#include "runtime/machine.h"
#include "support/diagnostics.h"
#include "support/process_findings.h"
#include "support/signals.h"
#include "support/text.h"
#include "trace/sync_checker/deadlocks.h"

namespace ocelot::runtime {
namespace {

// A signal may have stopped the thread that has stdout.
void flushOutput() {
  if (ftrylockfile(stdout) != 0) return;
  machine().flushOutput();
  std::fflush(stdout);
  funlockfile(stdout);
}

[[noreturn]] void endProgram(std::string_view reason) {
  flushOutput();
  printMessage(fmt::format("ending the program, since {}", reason));
  std::_Exit(std::max(configuration().errorExitCode, 1));
}

void endAfter(const executive::StoppedLaunch& stop) {
  const std::string cause = stop.signal == 0 ? "did not finish within " +
                                                   counted(configuration().timeoutSeconds, "second")
                            : stop.signal == SIGINT ? "was interrupted"
                                                    : "was terminated";
  Finding finding = trace::explainStop(stop.launch, stop.threads,
                                       stop.signal == 0 ? "timeout" : "interrupted", cause);
  finding.notes.push_back(fmt::format("it had started {} of {}", stop.blocksStarted,
                                      counted(stop.launch.grid.volume(), "block")));
  finding.kernel.clear();  // It counts even if the kernel is not checked.
  processFindings(configuration()).report(std::move(finding));
  if (stop.signal == 0) endProgram("a kernel has run out of time");
  flushOutput();
  dieBy(stop.signal);
}

}  // namespace

// The debuggers have a use of their own for Ctrl-C. In gdb, a launch also stands still at will.
void stopEndlessLaunches() {
  if (executive::isUnderGdb()) return;
  executive::superviseLaunches(
      {configuration().timeoutSeconds, !configuration().debugger.enabled, endAfter});
}

void endInDeadlock() { endProgram("a kernel can never finish"); }

}  // namespace ocelot::runtime
