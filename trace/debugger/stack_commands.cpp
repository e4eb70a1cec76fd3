// Commands that show where a thread is: its frames, their source and their PTX.
#include <algorithm>

#include "support/files.h"
#include "support/text.h"
#include "trace/debugger/commands.h"
#include "trace/debugger/session.h"

namespace ocelot::debugger {
namespace {

using enum Repetition;

constexpr int kListedLines = 10;

void printFrame(Session& session, std::size_t index) {
  session.print("#{:<2} {}\n", index, session.describeFrame(session.frames()[index]));
}

void printHostStack(Session& session) {
  std::size_t index = 0;
  for (const SourceLocation& frame : session.hostStack()) {
    session.print("#{:<2} {}{}\n", index++, printable(frame.function),
                  frame.line > 0 ? fmt::format(" at {}:{}", baseName(frame.file), frame.line) : "");
  }
}

void backtrace(Session& session, std::string_view arguments) {
  if (!session.hostStack().empty()) return printHostStack(session);
  const bool isFull = arguments.starts_with("full") || arguments.starts_with("-full");
  if (isFull) takeWord(arguments);
  const std::size_t all = session.frames().size();
  const bool fromEnd = arguments.starts_with('-');
  const std::size_t count =
      arguments.empty() ? all
                        : std::min<std::size_t>(parseCount(arguments.substr(fromEnd ? 1 : 0)), all);
  for (std::size_t index = fromEnd ? all - count : 0; index < (fromEnd ? all : count); ++index) {
    printFrame(session, index);
    if (!isFull) continue;
    for (const NamedValue& local : session.frames()[index].variables(false))
      session.print("        {} = {}\n", local.name,
                    session.show(local.value, {.typesPointer = false}));
  }
  if (!fromEnd && count < all) session.print("(More stack frames follow...)\n");
}

void selectFrame(Session& session, std::string_view arguments) {
  session.select(arguments.empty() ? session.selected() : parseCount(arguments));
  const Frame& frame = session.frame();
  printFrame(session, session.selected());
  session.printSourceLine(frame);
  if (frame.place().line == 0) session.printInstruction(frame, frame.instruction);
}

template <bool Outwards>
void moveInStack(Session& session, std::string_view arguments) {
  const std::size_t from = session.selected();
  const std::size_t room = Outwards ? session.frames().size() - 1 - from : from;
  if (room == 0) {
    throw Error(Outwards ? "Initial frame selected; you can't go up."
                         : "Bottom (innermost) frame selected; you can't go down.");
  }
  const std::size_t count =
      std::min<std::size_t>(arguments.empty() ? 1 : parseCount(arguments), room);
  session.select(Outwards ? from + count : from - count);
  selectFrame(session, "");
}

// Where `list` starts by itself: at the selected frame, or else at the first kernel.
Place defaultPlace(Session& session) {
  const std::optional<Place> place =
      session.isInKernel() ? session.frame().place() : CodeLocation{}.resolve(session.symbols);
  if (!place || place->line == 0)
    throw Error("No source lines are known here. Build with -G or -lineinfo.");
  return *place;
}

Place placeToList(Session& session, std::string_view text) {
  const CodeLocation location = CodeLocation::parse(text);
  if (location.line == 0) {
    const std::optional<Place> place = location.resolve(session.symbols);
    if (!place || place->line == 0) throw Error(fmt::format("Function \"{}\" not defined.", text));
    return *place;
  }
  if (location.file.empty())
    return {session.listed.file ? session.listed.file : defaultPlace(session).file, location.line};
  for (const std::unique_ptr<Module>& module : session.symbols.modules()) {
    for (const SourceFile* file : module->filesNamed(location.file)) return {file, location.line};
  }
  throw Error(fmt::format("No source file named {}.", location.file));
}

void printLines(Session& session, const SourceFile& file, std::int64_t first, std::int64_t last) {
  const std::vector<std::string>& lines = session.sources.linesOf(session.pathOf(file));
  first = std::max<std::int64_t>(first, 1);
  if (first > std::ssize(lines)) {
    throw Error(fmt::format("Line number {} out of range; \"{}\" has {}.", first,
                            baseName(file.path), counted(lines.size(), "line")));
  }
  last = std::min<std::int64_t>(last, std::ssize(lines));
  for (std::int64_t line = first; line <= last; ++line)
    session.print("{}\t{}\n", line, lines[line - 1]);
  session.listed = {&file, static_cast<int>(first), static_cast<int>(std::max(last + 1, first))};
}

void list(Session& session, std::string_view arguments) {
  const auto [file, first, next] = session.listed;
  if (arguments == "-" && first == 1) throw Error("Already at the start of the file.");
  if (file != nullptr && (arguments.empty() || arguments == "-")) {
    const int from = arguments.empty() ? next : first - kListedLines;
    return printLines(session, *file, from, from + kListedLines - 1);
  }
  const std::size_t comma = findOutsideBrackets(arguments, ',');
  const std::string_view start = trimmed(arguments.substr(0, comma));
  const Place place = start.empty() || start == "-" || start == "." ? defaultPlace(session)
                                                                    : placeToList(session, start);
  const std::int64_t from =
      comma != arguments.npos ? place.line : std::max(place.line - kListedLines / 2, 1);
  const std::string_view end = comma != arguments.npos ? trimmed(arguments.substr(comma + 1)) : "";
  printLines(session, *place.file, from, end.empty() ? from + kListedLines - 1 : parseCount(end));
}

void disassemble(Session& session, std::string_view) {
  const Frame& frame = session.frame();
  const Function& function = *frame.function;
  session.print("PTX of {}:\n", demangle(function.name()));
  std::multimap<std::uint32_t, std::string_view> labels;
  for (const ptx::Label& label : function.body().labels)
    labels.emplace(label.instruction, label.name);
  const Place* shown = nullptr;
  for (std::uint32_t index = 0; index + 1 < function.size() || index == frame.instruction;
       ++index) {
    const Place& place = function.placesOf(index).back();
    if (place.line != 0 && (shown == nullptr || !place.hasLineOf(*shown)))
      session.print("// {}\n", describe(place));
    shown = &place;
    for (auto [label, end] = labels.equal_range(index); label != end && function.startsBlock(index);
         ++label)
      session.print("{}:\n", label->second);
    session.printInstruction(frame, index);
  }
}

void addDirectory(Session& session, std::string_view folder) {
  if (folder.empty()) session.setup.directories.clear();
  if (!folder.empty()) session.setup.directories += absolutePath(std::string(folder)) + '\n';
}

constexpr Command kCommands[] = {
    {"backtrace bt where", backtrace, "[full] [N]", "Show the thread's frames, with inlined calls",
     Whole},
    {"frame f", selectFrame, "[N]", "Select a frame, or show the selected one"},
    {"up", moveInStack<true>, "[N]", "Select the caller's frame", Whole},
    {"down", moveInStack<false>, "[N]", "Select the callee's frame", Whole},
    {"list l", list, "[LOCATION|FIRST,LAST|-]", "Show source lines", Bare},
    {"disassemble disas", disassemble, "", "Show the function's PTX"},
    {"directory dir", addDirectory, "[FOLDER]", "Look there for sources that have moved"},
};

}  // namespace

Commands stackCommands() { return kCommands; }

}  // namespace ocelot::debugger
