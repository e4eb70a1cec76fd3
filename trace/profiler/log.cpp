#include "trace/profiler/log.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace ocelot::profiler {
namespace {

// Pages grow, so that a thread that has little to say takes little room.
constexpr std::uint32_t kLargestPage = 64 << 10;
constexpr std::size_t kLongestText = 32 << 10;

LogHeader* mapped = nullptr;
std::uint32_t source = 0;

constexpr std::uint32_t roundedUp(std::size_t size, std::uint32_t unit) {
  return (size + unit - 1) / unit * unit;
}

// A process that outlives the launcher may find something else at that path.
bool isLog(const char* path) {
  char target[64] = {};
  return readlink(path, target, sizeof target - 1) > 0 && std::strstr(target, kLogName) != nullptr;
}

void mapLog() {
  const char* const path = std::getenv(kLogVariable);
  const int error = errno;
  if (const int file = path && isLog(path) ? open(path, O_RDWR | O_CLOEXEC) : -1; file >= 0) {
    const off_t size = lseek(file, 0, SEEK_END);
    void* const bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (bytes != MAP_FAILED) {
      madvise(bytes, size, MADV_DONTDUMP);
      mapped = static_cast<LogHeader*>(bytes);
      source = ++mapped->sources;
    }
  }
  errno = error;
}

std::byte* logBytes() { return reinterpret_cast<std::byte*>(mapped); }

std::string_view textAt(TextId id) {
  const auto* const text = reinterpret_cast<const Text*>(logBytes() + id);
  return {reinterpret_cast<const char*>(text + 1), text->length};
}

}  // namespace

Time now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * Time{1'000'000'000} + time.tv_nsec;
}

LogHeader* processLog() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, mapLog);
  return mapped;
}

void* LogWriter::reserve(std::uint32_t size) {
  if (end_ - next_ < size) {
    pageSize_ = std::max(std::min(2 * pageSize_, kLargestPage),
                         roundedUp(sizeof(Page) + size, kSmallestPage));
    const std::uint64_t offset = mapped->used.fetch_add(pageSize_);
    if (offset + pageSize_ > mapped->capacity) {
      end_ = next_;
      return nullptr;
    }
    *reinterpret_cast<Page*>(logBytes() + offset) = {pageSize_, source, getpid(), gettid()};
    next_ = logBytes() + offset + sizeof(Page);
    end_ = logBytes() + offset + pageSize_;
  }
  next_ += size;
  return next_ - size;
}

// The kind comes last, so a process that is killed leaves no half of a record.
void LogWriter::publish(Record& record, RecordKind kind, std::uint32_t size) {
  record.size = size;
  std::atomic_ref(record.kind).store(kind, std::memory_order_release);
}

TextId LogWriter::text(std::string_view text) {
  constexpr unsigned kSlotBits = 12;
  static std::array<std::atomic<TextId>, 1U << kSlotBits> recent;
  if (text.size() > kLongestText) text.remove_suffix(text.size() - kLongestText);
  std::atomic<TextId>& slot =
      recent[reinterpret_cast<std::uintptr_t>(text.data()) * 0x9E3779B97F4A7C15U >>
             (64 - kSlotBits)];
  if (const TextId known = slot; known != 0 && textAt(known) == text) return known;

  const std::uint32_t size = roundedUp(sizeof(Text) + text.size(), alignof(Record));
  auto* const record = static_cast<Text*>(reserve(size));
  if (record == nullptr) return 0;
  record->length = text.size();
  std::ranges::copy(text, reinterpret_cast<char*>(record + 1));
  publish(*record, Text::kKind, size);
  return slot = reinterpret_cast<std::byte*>(record) - logBytes();
}

}  // namespace ocelot::profiler
