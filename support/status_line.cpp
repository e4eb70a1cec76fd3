#include "support/status_line.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <string>

#include "support/colour.h"

namespace ocelot {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPause{200};
constexpr std::string_view kEraseToEnd = "\033[K";
// The cursor stays where it is, so a line that the program has begun is not disturbed.
constexpr std::string_view kSaveCursorAndClip = "\0337\033[?7l", kRestore = "\033[?7h\0338";

std::atomic<bool> shown = false;
std::atomic<Clock::time_point> lastAsked;

bool isWatched() { return isSmartTerminal(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp(); }

bool send(std::string_view text) { return write(STDERR_FILENO, text.data(), text.size()) > 0; }

}  // namespace

void showStatus(std::string_view text) {
  const Clock::time_point now = Clock::now();
  if (now - lastAsked.load() < kPause) return;
  lastAsked = now;
  if (!isWatched()) return;
  std::string line(kSaveCursorAndClip);
  shown = send(line.append("==Ocelot== ").append(text).append(kEraseToEnd).append(kRestore));
}

void clearStatus() {
  if (shown.exchange(false)) send(kEraseToEnd);
}

}  // namespace ocelot
