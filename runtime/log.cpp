#include "runtime/log.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <deque>
#include <map>
#include <mutex>

namespace ocelot::runtime {
namespace {

// As in NVIDIA's driver, the whole log fits in 25,600 bytes.
constexpr std::size_t kMostEntries = 100, kLongestEntry = 255;
constexpr std::string_view kTruncated = "Older entries are left out\n";

struct Log {
  std::mutex mutex;
  std::deque<std::string> entries;
  CUlogIterator end = 0;
  std::map<Address, std::pair<CUlogsCallback, void*>> listeners;
  Address lastListener = 0;
};

Log& theLog() {
  static Log& instance = *new Log;
  return instance;
}

std::FILE* openLogFile() {
  const char* const name = std::getenv("CUDA_LOG_FILE");
  if (name == nullptr) return nullptr;
  if (name == std::string_view("stdout")) return stdout;
  return name == std::string_view("stderr") ? stderr : std::fopen(name, "ae");
}

std::string entryFor(std::string_view message) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  std::tm time{};
  localtime_r(&now.tv_sec, &time);
  const std::string line =
      fmt::format("[{:02}:{:02}:{:02}.{:03}][{}][CUDA][E] {}", time.tm_hour, time.tm_min,
                  time.tm_sec, now.tv_nsec / 1'000'000, pthread_self(), message);
  return line.substr(0, kLongestEntry - 1) + '\n';
}

}  // namespace

void logError(std::string_view message) {
  static std::FILE* const file = openLogFile();
  std::string entry = entryFor(message);
  if (file != nullptr) {
    std::fputs(entry.c_str(), file);
    std::fflush(file);
  }
  Log& log = theLog();
  std::unique_lock lock(log.mutex);
  if (log.entries.size() == kMostEntries) log.entries.pop_front();
  log.entries.push_back(std::move(entry));
  ++log.end;
  const auto listeners = log.listeners;
  lock.unlock();
  for (const auto& [handle, listener] : listeners) {
    std::string text(message);
    listener.first(listener.second, CU_LOG_LEVEL_ERROR, text.data(), text.size());
  }
}

CUlogsCallbackHandle addLogListener(CUlogsCallback callback, void* argument) {
  Log& log = theLog();
  const std::lock_guard lock(log.mutex);
  log.listeners[++log.lastListener] = {callback, argument};
  return static_cast<CUlogsCallbackHandle>(pointerTo(log.lastListener));
}

void removeLogListener(CUlogsCallbackHandle handle) {
  const std::lock_guard lock(theLog().mutex);
  require(theLog().listeners.erase(addressOf(handle)) != 0);
}

CUlogIterator endOfLog() {
  const std::lock_guard lock(theLog().mutex);
  return theLog().end;
}

std::string readLog(CUlogIterator& next, std::size_t mostBytes) {
  Log& log = theLog();
  const std::lock_guard lock(log.mutex);
  require(next <= log.end);
  std::string text;
  CUlogIterator first = log.end;
  for (auto entry = log.entries.rbegin(); entry != log.entries.rend() && first != next;
       ++entry, --first) {
    if (text.size() + entry->size() > mostBytes) break;
    text.insert(0, *entry);
  }
  require(first == next || !text.empty());
  if (first != next && text.size() + kTruncated.size() <= mostBytes) text.insert(0, kTruncated);
  next = log.end;
  return text;
}

}  // namespace ocelot::runtime
