#include "support/signals.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

namespace ocelot {

void dieBy(int signal) {
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);  // The first process of a container is not ended by it.
}

}  // namespace ocelot
