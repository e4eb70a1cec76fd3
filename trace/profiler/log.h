// The log that all processes under `ocelot profile` write, and that the launcher reads afterwards.
// It is one piece of shared memory, so a record costs no system call and survives a crash:
//
//   LogHeader | Page Record Record ... | Page Record ... | ...
//
// Each page belongs to one writer, so writing takes no lock. This file needs nothing but libc.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ocelot::profiler {

inline constexpr const char* kLogVariable = "OCELOT_PROFILE";  // The path to open.
inline constexpr const char* kLogName = "ocelot-profile";      // As memfd_create takes it.
inline constexpr std::uint32_t kSmallestPage = 256;            // All are multiples of it.

using Time = std::uint64_t;    // Nanoseconds of the monotonic clock.
using TextId = std::uint32_t;  // The offset of a Text in the log, or 0.

Time now();

struct alignas(kSmallestPage) LogHeader {
  std::uint64_t capacity;
  bool samples, countsLines;
  std::atomic<std::uint32_t> sources = 0;
  std::atomic<std::uint64_t> used = kSmallestPage;  // Beyond the capacity, the log is full.
};

struct Page {
  std::uint32_t size;
  std::uint32_t source;  // The ids of work and of parties have a meaning only within one.
  std::int32_t process, thread;
};

// Not a bool, since the program can write anything over its log.
using YesOrNo = std::uint8_t;

enum class RecordKind : std::uint8_t {
  None,
  Text,
  Start,
  Sample,
  Annotation,
  Call,
  Order,
  Work,
  Line,
};

struct alignas(8) Record {
  RecordKind kind = RecordKind::None;
  std::uint32_t size : 24 = 0;
};

// The characters follow.
struct Text : Record {
  static constexpr RecordKind kKind = RecordKind::Text;
  std::uint32_t length;
};

// What a thread has had so far.
struct Usage {
  Time cpuTime;
  std::uint64_t sleeps;
};

// A process begins, after a fork or an exec.
struct Start : Record {
  static constexpr RecordKind kKind = RecordKind::Start;
  Time time;
  Usage usage;
  TextId program, folder;
  std::int32_t parent;
};

// Where a thread is. A thread's last has no place.
struct Sample : Record {
  static constexpr RecordKind kKind = RecordKind::Sample;
  Time time;
  Usage usage;
  std::uint64_t address;  // As in the object's file.
  TextId object;
  YesOrNo endsProcess;
};

// A call of NVTX.
struct Annotation : Record {
  static constexpr RecordKind kKind = RecordKind::Annotation;
  enum class Action : std::uint8_t { Mark, Push, Pop, Begin, End, NameThread };
  Action action;
  TextId domain, message;
  Time time;
  std::uint64_t id;  // Of a range that begins or ends, or of the thread that is named.
};

// Calls and work are written when they begin. They have an end once they have ended.
struct Call : Record {
  static constexpr RecordKind kKind = RecordKind::Call;
  YesOrNo notReady;
  Time begin, end;
  TextId name;
  std::uint32_t count;  // A loop that polls is one record.
};

// What the thread's last call did to the order of work. A party is its kind and its id.
struct Order : Record {
  static constexpr RecordKind kKind = RecordKind::Order;
  enum class Action : std::uint8_t {
    Submit,  // The work `other` is added to the party.
    Follow,  // The party comes after the party `other`.
    Await,   // The thread waits for the party.
  };
  Action action;
  std::uint64_t party, other;
};

// What a device did. Several have one id if a kernel or a conditional node started the others.
struct Work : Record {
  static constexpr RecordKind kKind = RecordKind::Work;
  enum class Type : std::uint8_t { Kernel, Library, Copy, Fill, Callback, Words, Staging };
  Type type;
  YesOrNo onGpu;
  std::uint16_t device;
  TextId name;
  Time begin, end;
  std::uint64_t id, stream;
  std::uint64_t bytes;  // Copied or filled, or a block's shared memory.
  std::array<std::uint32_t, 3> grid, block;
};

enum Count : std::uint8_t {
  kWarpInstructions,
  kThreadInstructions,
  kBranches,
  kDivergentBranches,
  kGlobalRequests,
  kSectors,
  kIdealSectors,
  kSharedRequests,
  kBankConflicts,
  kLocalRequests,
  kAtomics,
  kAtomicCollisions,
  kGlobalBytes,
  kSharedBytes,
  kLocalBytes,
  kFlops,
  kDoubleFlops,
  kCountCount,
};
using LineCounts = std::array<std::uint64_t, kCountCount>;

// What one line has done in one kernel so far. Without line information, each instruction is a line
// that has a text, and the file is its function.
struct Line : Record {
  static constexpr RecordKind kKind = RecordKind::Line;
  TextId kernel, file, text;
  std::uint32_t number;
  LineCounts counts;
};

// The launcher's log, mapped at the first call; null if this process is not being profiled.
LogHeader* processLog();

// Adds records for one thread. Once processLog() has been called, it is safe in a signal handler
// that has a writer of its own.
class LogWriter {
 public:
  // The record stays where it is, and may be changed later. Null if the log is full.
  template <class T>
  T* add(const T& contents) {
    auto* const record = static_cast<T*>(reserve(sizeof(T)));
    if (record == nullptr) return nullptr;
    *record = contents;
    publish(*record, T::kKind, sizeof(T));
    return record;
  }

  // Text that has come from this address before is mostly not written again.
  TextId text(std::string_view text);

 private:
  void* reserve(std::uint32_t size);
  static void publish(Record& record, RecordKind kind, std::uint32_t size);

  std::byte *next_ = nullptr, *end_ = nullptr;
  std::uint32_t pageSize_ = 0;
};

}  // namespace ocelot::profiler
