// Shows where the host reads and writes pinned and managed memory, by protecting its pages.
//
// A system call on a protected page would fail, and the application may want the signals for
// itself. So while the watch is on, Linux's syscall user dispatch stops the thread before each
// system call, and the watch is taken down for it: pages, handlers and all. That works for one
// thread, so the watch starts only if the application's other threads sleep until it wakes them.
#pragma once

#include <cstdint>
#include <vector>

#include "trace/stream_checker/touches.h"

namespace ocelot::trace::host_watch {

// What one instruction or system call has touched. Of an instruction's bytes only the first is
// known.
struct Accesses {
  HostStack stack;
  bool writes = false;
  std::vector<Range> ranges;
};

struct Result {
  std::vector<Accesses> accesses;
  bool polled = false;  // The host has read one address over and over.
};

// Watches the calling thread, if that is safe and affordable. The range is whole pages, of which
// `usedBytes` may be resident. A fault takes microseconds, so only some accesses are seen.
void start(Range range, std::uint64_t usedBytes);
// Any thread may call it.
Result stop();
// While there are more calls of the first than of the second, no watch starts.
void suspend();
void resume();

}  // namespace ocelot::trace::host_watch
