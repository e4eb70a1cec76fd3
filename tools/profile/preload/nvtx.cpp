// The tool that NVTX loads. Its layouts and numbers never change, and are declared here because not
// every toolkit has the headers.
#include <pthread.h>

#include <array>
#include <cstdint>

#include "trace/profiler/log.h"

namespace ocelot::profiler {
namespace {

using Action = Annotation::Action;
// A domain or a registered string is the place of its text in the log.
using Handle = std::uintptr_t;

struct Attributes {
  enum MessageType : std::uint8_t { kNarrow = 1, kWide, kRegistered };

  std::array<std::byte, 32> categoryColourAndPayload;
  std::int32_t messageType;
  union {
    const char* narrow;
    const wchar_t* wide;
    Handle registered;
  };
};

[[gnu::tls_model("initial-exec")]] thread_local LogWriter log;

TextId textOf(const char* text) { return text != nullptr ? log.text(text) : 0; }

TextId textOf(const wchar_t* text) {
  std::array<char, 4096> utf8;
  std::size_t size = 0;
  for (; text != nullptr && *text != 0 && size + 4 <= utf8.size(); ++text) {
    const auto code = static_cast<std::uint32_t>(*text) & 0x1FFFFF;
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    utf8[size++] = static_cast<char>(more == 0 ? code : 0xFF80 >> more | code >> 6 * more);
    for (int i = more - 1; i >= 0; --i)
      utf8[size++] = static_cast<char>(0x80 | (code >> 6 * i & 63));
  }
  return log.text({utf8.data(), size});
}

TextId textOf(const Attributes* attributes) {
  switch (attributes != nullptr ? attributes->messageType : 0) {
    case Attributes::kNarrow: return textOf(attributes->narrow);
    case Attributes::kWide: return textOf(attributes->wide);
    case Attributes::kRegistered: return attributes->registered;
    default: return 0;
  }
}

void note(Action action, Handle domain, TextId message, std::uint64_t id = 0) {
  log.add(Annotation{.action = action,
                     .domain = static_cast<TextId>(domain),
                     .message = message,
                     .time = now(),
                     .id = id});
}

// What push and pop return for the depth, as they do with no tool.
constexpr int kUntracked = -2;

template <class Message>
void mark(Handle domain, Message message) {
  note(Action::Mark, domain, textOf(message));
}

std::atomic<std::uint64_t> lastRange = 0;

template <class Message>
std::uint64_t begin(Handle domain, Message message) {
  const std::uint64_t id = ++lastRange;
  note(Action::Begin, domain, textOf(message), id);
  return id;
}

void end(Handle domain, std::uint64_t id) { note(Action::End, domain, 0, id); }

template <class Message>
int push(Handle domain, Message message) {
  note(Action::Push, domain, textOf(message));
  return kUntracked;
}

int pop(Handle domain) {
  note(Action::Pop, domain, 0);
  return kUntracked;
}

template <class Message>
void nameThread(std::uint32_t thread, Message name) {
  note(Action::NameThread, 0, textOf(name), thread);
}

template <class Message>
Handle registerString(Handle, Message message) {
  return textOf(message);
}

template <auto Function>
struct InDefaultDomain;

template <class Result, class... Arguments, Result (*Function)(Handle, Arguments...)>
struct InDefaultDomain<Function> {
  static Result call(Arguments... arguments) { return Function(0, arguments...); }
};

struct Callbacks {
  using Slot = void (*)();

  std::size_t size;
  int (*tableOf)(int module, Slot*** slots, unsigned* count);

  // To the module's slots from `first` on. NVTX makes the others do nothing.
  template <class... Functions>
  void install(int module, unsigned first, Functions... functions) const {
    Slot** slots = nullptr;
    unsigned count = 0;
    if (tableOf(module, &slots, &count) == 0) return;
    for (const Slot function : {reinterpret_cast<Slot>(functions)...}) {
      if (first <= count && slots[first] != nullptr) *slots[first] = function;
      ++first;
    }
  }
};

template <auto Function>
constexpr auto kPlain = &InDefaultDomain<Function>::call;

using Narrow = const char*;
using Wide = const wchar_t*;
using Full = const Attributes*;

}  // namespace

// Each object that uses NVTX calls this once.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    const void* (*exportTable)(std::uint32_t)) {
  constexpr int kCallbacks = 1, kCore = 1, kDomains = 5;
  const auto* const table = static_cast<const Callbacks*>(exportTable(kCallbacks));
  if (table == nullptr || processLog() == nullptr) return 0;
  static std::atomic_flag knowsForks;
  if (!knowsForks.test_and_set()) pthread_atfork(nullptr, nullptr, [] { log = {}; });

  table->install(kCore, 1, kPlain<mark<Full>>, kPlain<mark<Narrow>>, kPlain<mark<Wide>>,
                 kPlain<begin<Full>>, kPlain<begin<Narrow>>, kPlain<begin<Wide>>, kPlain<end>,
                 kPlain<push<Full>>, kPlain<push<Narrow>>, kPlain<push<Wide>>, kPlain<pop>);
  table->install(kCore, 14, &nameThread<Narrow>, &nameThread<Wide>);
  table->install(kDomains, 1, &mark<Full>, &begin<Full>, &end, &push<Full>, &pop);
  // The last two create domains.
  table->install(kDomains, 10, &registerString<Narrow>, &registerString<Wide>,
                 kPlain<registerString<Narrow>>, kPlain<registerString<Wide>>);
  return 1;
}

}  // namespace ocelot::profiler
