// Commands that make and manage breakpoints and watchpoints.
#include <algorithm>

#include "support/files.h"
#include "support/text.h"
#include "trace/debugger/commands.h"
#include "trace/debugger/session.h"

namespace ocelot::debugger {
namespace {

using Kind = Breakpoint::Kind;

// Splits "WHAT [block B] [thread T] [if CONDITION]". A variable may be called `lane`, so a word
// starts the threads only if what follows reads as such.
Breakpoint split(std::string_view arguments, Kind kind) {
  Breakpoint breakpoint{.kind = kind};
  for (std::string_view rest = arguments; !rest.empty();) {
    const std::string_view word = takeWord(rest);
    if (word != "if" && !word.starts_with("if(")) continue;
    breakpoint.condition = trimmed({word.begin() + 2, arguments.end()});
    if (breakpoint.condition.empty()) throw Error("Argument required (boolean expression).");
    arguments = {arguments.begin(), word.begin()};
    break;
  }
  for (std::string_view rest = arguments; !rest.empty();) {
    const std::string_view word = takeWord(rest);
    const bool isFirst = word.begin() == arguments.begin();
    const bool hasNumber = !rest.empty() && contains("(0123456789", rest.substr(0, 1));
    if (word != "cuda" && !(ThreadChoice::isKeyword(word) && hasNumber)) continue;
    if (isFirst && kind != Kind::Code) continue;
    breakpoint.threadText = trimmed({word.begin(), arguments.end()});
    arguments = {arguments.begin(), word.begin()};
    break;
  }
  breakpoint.what = trimmed(arguments);
  return breakpoint;
}

Breakpoint& add(Session& session, Breakpoint breakpoint) {
  breakpoint.compile();
  breakpoint.number = ++session.setup.lastBreakpoint;
  ++session.setup.revision;
  return session.setup.breakpoints.emplace_back(std::move(breakpoint));
}

template <bool Temporary>
void setBreakpoint(Session& session, std::string_view arguments) {
  const Breakpoint& added = addBreakpoint(session, arguments, Temporary);
  const std::optional<Place> place = added.location.resolve(session.symbols);
  if (added.what == "*") {
    session.print("{} at every kernel.\n", added.title());
  } else if (!place) {
    session.print("{} ({}) pending: no device code that is known so far lies there.\n",
                  added.title(), added.what);
  } else if (place->line == 0) {
    session.print("{} at {}.\n", added.title(), shortName(place->function));
  } else {
    session.print("{} at {}.\n", added.title(), describe(*place));
  }
}

// The original debugger's "global address ADDR TYPE[N]", as an expression.
std::string watchedExpression(std::string_view text) {
  for (const std::string_view flag : {"-location ", "-l "}) {
    if (text.starts_with(flag)) return std::string(trimmed(text.substr(flag.size())));
  }
  if (!text.starts_with("global address ")) return std::string(text);
  text.remove_prefix(std::string_view("global address ").size());
  const std::string_view address = takeWord(text);
  const std::size_t bracket = std::min(text.find('['), text.size());
  const std::optional<ptx::Type> type = ptx::typeNamed(text.substr(0, bracket));
  if (!type) throw Error("Expected a type such as u32 or f32[4] after the address.");
  return fmt::format("*({} (*){}){}{}", typeOfPtx(*type).spelling(), text.substr(bracket),
                     address.starts_with("0x") ? "" : "0x", address);
}

template <char... Access>
void setWatchpoint(Session& session, std::string_view arguments) {
  const Breakpoint& added = addWatchpoint(session, arguments, std::string{Access...});
  session.print("{}: {}\n", added.title(), added.what);
}

Breakpoint& numbered(Session& session, std::string_view word) {
  const auto number = static_cast<int>(parseCount(word));
  Breakpoint* const found = session.setup.find(number);
  if (found == nullptr) throw Error(fmt::format("No breakpoint number {}.", number));
  return *found;
}

// "1 3-5", or nothing for all.
std::vector<int> numbersIn(Session& session, std::string_view text) {
  if (text.starts_with("breakpoints")) takeWord(text);
  std::vector<int> numbers;
  const auto addRange = [&](std::uint32_t first, std::uint32_t last) {
    for (const Breakpoint& each : session.setup.breakpoints) {
      if (each.number - first <= last - first) numbers.push_back(each.number);
    }
  };
  if (text.empty()) addRange(0, UINT32_MAX);
  while (!text.empty()) {
    const std::string_view word = takeWord(text);
    if (const std::size_t dash = word.find('-'); dash != word.npos) {
      const std::uint32_t first = parseCount(word.substr(0, dash));
      addRange(first, std::max(first, parseCount(word.substr(dash + 1))));
    } else {
      numbers.push_back(numbered(session, word).number);
    }
  }
  return numbers;
}

void erase(Session& session, std::string_view arguments) {
  for (const int number : numbersIn(session, arguments)) session.setup.erase(number);
}

template <bool Enabled>
void enable(Session& session, std::string_view arguments) {
  for (const int number : numbersIn(session, arguments))
    session.setup.find(number)->enabled = Enabled;
  ++session.setup.revision;
}

void clear(Session& session, std::string_view arguments) {
  const std::string text = absoluteLocation(session, arguments);
  const std::optional<Place> place = CodeLocation::parse(text).resolve(session.symbols);
  bool any = false;
  for (const int number : numbersIn(session, "")) {
    const Breakpoint& each = *session.setup.find(number);
    if (each.kind != Kind::Code) continue;
    const std::optional<Place> own = each.location.resolve(session.symbols);
    if (each.what != text && !(place && own && place->line != 0 && own->hasLineOf(*place)))
      continue;
    session.print("Deleted breakpoint {}\n", number);
    session.setup.erase(number);
    any = true;
  }
  if (!any)
    throw Error(fmt::format("No breakpoint at {}.", arguments.empty() ? "this line" : arguments));
}

void setCondition(Session& session, std::string_view arguments) {
  Breakpoint& breakpoint = numbered(session, takeWord(arguments));
  Breakpoint changed = breakpoint;
  changed.condition = arguments;
  changed.compile();
  breakpoint = std::move(changed);
  if (arguments.empty()) session.print("Breakpoint {} now unconditional.\n", breakpoint.number);
}

void ignore(Session& session, std::string_view arguments) {
  Breakpoint& breakpoint = numbered(session, takeWord(arguments));
  breakpoint.ignored = parseCount(arguments);
  session.print("Will ignore next {} of breakpoint {}.\n", counted(breakpoint.ignored, "crossing"),
                breakpoint.number);
}

void setCommands(Session& session, std::string_view arguments) {
  const std::string last = std::to_string(session.setup.lastBreakpoint);
  session.collectFor(numbered(session, arguments.empty() ? last : arguments).number);
}

constexpr Command kCommands[] = {
    {"break b br", setBreakpoint<false>, "[LOCATION] [THREADS] [if TEST]",
     "Stop there\n"
     "LOCATION is LINE, FILE:LINE, +LINES, a kernel or function, *INDEX of an instruction, or * "
     "for every kernel\n"
     "THREADS is any of `block B`, `thread T`, `warp W` and `lane L`, where B and T are a number "
     "or (X,Y,Z)\n"
     "A warp stops once, in the first of its lanes for which TEST is true"},
    {"tbreak tb", setBreakpoint<true>, "...", "The same, once"},
    {"watch wa", setWatchpoint<'w'>, "EXPR [THREADS] [if TEST]",
     "Stop when it is written\n"
     "In memory, its place is watched, and any thread's write counts\n"
     "In a register, this thread's changes count"},
    {"rwatch", setWatchpoint<'r'>, "...", "Stop when that memory is read"},
    {"awatch", setWatchpoint<'r', 'w'>, "...", "Stop when it is read or written"},
    {"delete d del", erase, "[N...]", "Delete these breakpoints, or all"},
    {"clear remove", clear, "[LOCATION]", "Delete the breakpoints there"},
    {"disable dis", enable<false>, "[N...]", "Switch them off"},
    {"enable en", enable<true>, "[N...]", "Switch them on"},
    {"condition", setCondition, "N [TEST]", "Change or drop a breakpoint's condition"},
    {"ignore", ignore, "N COUNT", "Pass over its next hits"},
    {"commands", setCommands, "[N]",
     "Run the next lines, up to `end`, at each of its hits\nThe first may be `silent`"},
};

}  // namespace

Commands breakpointCommands() { return kCommands; }

std::string absoluteLocation(Session& session, std::string_view text) {
  const bool isOffset = text.starts_with('+') || text.starts_with('-');
  if (text.empty() || isOffset) {
    const Frame& frame = session.frame();
    const Place& place = frame.place();
    if (place.line == 0) return fmt::format("*{}+{}", frame.function->name(), frame.instruction);
    const std::int64_t lines = isOffset ? parseCount(text.substr(1)) : 0;
    return fmt::format(
        "{}:{}", place.file->path,
        std::max<std::int64_t>(place.line + (text.starts_with('-') ? -lines : lines), 1));
  }
  if (text.size() > 1 && text.starts_with('*') &&
      text.find_first_not_of("0123456789", 1) == text.npos)
    return fmt::format("*{}+{}", session.frame().function->name(), text.substr(1));
  CodeLocation location = CodeLocation::parse(text);
  if (location.line == 0 || !location.file.empty()) return location.text();
  const SourceFile* file = session.listed.file;
  if (file == nullptr && session.isInKernel()) file = session.frame().place().file;
  if (file != nullptr && file->path.empty())
    return fmt::format("*{}+{}", session.frame().function->name(), location.line);
  if (file == nullptr) file = location.resolve(session.symbols).value_or(Place{}).file;
  if (file != nullptr) location.file = file->path;
  return location.text();
}

Breakpoint& addBreakpoint(Session& session, std::string_view arguments, bool temporary) {
  Breakpoint breakpoint = split(arguments, Kind::Code);
  breakpoint.what = absoluteLocation(session, breakpoint.what);
  breakpoint.temporary = temporary;
  return add(session, std::move(breakpoint));
}

Breakpoint& addWatchpoint(Session& session, std::string_view arguments, std::string_view access) {
  const Kind kind = !contains(access, "r")  ? Kind::Write
                    : contains(access, "w") ? Kind::Access
                                            : Kind::Read;
  Breakpoint breakpoint = split(arguments, kind);
  if (breakpoint.what.empty()) throw Error("Argument required (expression to compute).");
  breakpoint.what = replaced(watchedExpression(breakpoint.what), "(*))", "*)");
  const HeldLaunch& launch = session.launch();
  const Frame& frame = session.frame();
  const Expression expression(breakpoint.what);
  const Value value = expression.evaluate({&frame, session.memos});
  Watch watch{value.type, frame.thread, launch.info().id};
  if (value.isInMemory()) {
    value.read();
    watch.address = value.home.address;
    watch.space = launch.spaceOf(value.home.address);
  } else if (kind == Kind::Write) {
    watch.expression = expression;
    watch.activation = frame.activation();
  } else {
    throw Error("Only reads of memory can be watched.");
  }
  breakpoint.watch = std::make_shared<Watch>(std::move(watch));
  return add(session, std::move(breakpoint));
}

void printBreakpoints(Session& session, std::string_view) {
  if (session.setup.breakpoints.empty()) return session.print("No breakpoints or watchpoints.\n");
  constexpr std::string_view kTypes[] = {"breakpoint", "watchpoint", "read watchpoint",
                                         "acc watchpoint"};
  session.print("Num     Type            Disp Enb What\n");
  for (const Breakpoint& each : session.setup.breakpoints) {
    const bool isLine = each.kind == Kind::Code && each.location.line != 0;
    session.print("{:<7} {:<15} {:<4} {:<3} {}\n", each.number, kTypes[static_cast<int>(each.kind)],
                  each.temporary ? "del" : "keep", each.enabled ? "y" : "n",
                  isLine ? baseName(each.what) : each.what);
    if (!each.threadText.empty()) session.print("\tstop only in {}\n", each.threadText);
    if (!each.condition.empty()) session.print("\tstop only if {}\n", each.condition);
    if (each.hits != 0) session.print("\tbreakpoint already hit {}\n", counted(each.hits, "time"));
    if (each.ignored != 0) session.print("\tignore next {}\n", counted(each.ignored, "hit"));
    for (const std::string& line : splitLines(each.commands)) session.print("        {}\n", line);
  }
}

}  // namespace ocelot::debugger
