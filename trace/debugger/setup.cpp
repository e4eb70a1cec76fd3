#include "trace/debugger/setup.h"

#include <fmt/core.h>

#include <algorithm>
#include <type_traits>

namespace ocelot::debugger {
namespace {

struct Writer {
  Message message{"setup"};

  void field(const std::string& text) { message.push_back(text); }
  template <class T>
  void field(const T& number) {
    message.push_back(std::to_string(static_cast<std::uint64_t>(number)));
  }
  template <class T>
  void size(const std::vector<T>& items) {
    field(items.size());
  }
};

struct Reader {
  const Message& message;
  std::size_t next = 1;

  void field(std::string& text) { text = message.at(next++); }
  template <class T>
  void field(T& number) {
    number = static_cast<T>(std::stoull(message.at(next++)));
  }
  template <class T>
  void size(std::vector<T>& items) {
    items.assign(std::stoull(message.at(next++)), {});
  }
};

template <class Archive, class Whole>
void transfer(Archive& archive, Whole& setup) {
  const auto fields = [&](auto&... each) { (archive.field(each), ...); };
  fields(setup.edition, setup.lastBreakpoint, setup.lastDisplay, setup.repeated, setup.directories,
         setup.mostElements, setup.stopsAtFirstKernel, setup.stopsAtEveryKernel,
         setup.stopsAtFindings, setup.relaysOutput);
  archive.size(setup.breakpoints);
  for (auto& each : setup.breakpoints) {
    fields(each.number, each.kind, each.what, each.threadText, each.condition, each.commands,
           each.enabled, each.temporary, each.hits, each.ignored);
  }
  archive.size(setup.displays);
  for (auto& each : setup.displays) fields(each.number, each.text);
}

}  // namespace

void Breakpoint::compile() {
  if (kind == Kind::Code) location = CodeLocation::parse(what);
  threads = ThreadChoice::parse(threadText);
  test = condition.empty() ? std::nullopt : std::optional(Expression(condition));
}

std::string Breakpoint::title() const {
  constexpr std::string_view kNames[] = {"Breakpoint", "Watchpoint", "Read watchpoint",
                                         "Access watchpoint"};
  return fmt::format("{} {}", temporary ? "Temporary breakpoint" : kNames[static_cast<int>(kind)],
                     number);
}

Breakpoint* Setup::find(int number) {
  const auto found = std::ranges::find(breakpoints, number, &Breakpoint::number);
  return found != breakpoints.end() ? &*found : nullptr;
}

void Setup::erase(int number) {
  std::erase_if(breakpoints, [&](const Breakpoint& each) { return each.number == number; });
  ++revision;
}

Message Setup::encode() const {
  Writer writer;
  transfer(writer, *this);
  return std::move(writer.message);
}

std::uint64_t Setup::editionOf(const Message& message) { return std::stoull(message.at(1)); }

void Setup::decode(const Message& message) {
  Setup earlier = *this;
  Reader reader{message};
  transfer(reader, *this);
  for (Breakpoint& breakpoint : breakpoints) {
    breakpoint.compile();
    if (const Breakpoint* same = earlier.find(breakpoint.number)) breakpoint.watch = same->watch;
  }
  ++revision;
}

}  // namespace ocelot::debugger
