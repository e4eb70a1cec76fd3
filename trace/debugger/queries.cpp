// What an editor asks of a session, as rows of text. Threads and frames are numbers.
#include <algorithm>

#include "support/text.h"
#include "trace/debugger/commands.h"
#include "trace/debugger/session.h"

namespace ocelot::debugger {
namespace {

using Fields = std::vector<std::string>;
using Arguments = std::span<const std::string>;

constexpr std::uint64_t kMostChildren = 1000;

void append(Fields& fields, std::initializer_list<std::string> row) {
  fields.insert(fields.end(), row);
}

std::vector<Frame> stackOf(Session& session, const std::string& thread) {
  return session.framesOf(session.threadWith(static_cast<int>(parseCount(thread))));
}

Frame frameIn(Session& session, Arguments arguments) {
  const std::vector<Frame> frames = stackOf(session, arguments[0]);
  const std::uint32_t index = parseCount(arguments[1]);
  if (index >= frames.size()) throw Error("There is no such frame.");
  return frames[index];
}

// Name, value, type, expression, and whether it has parts.
void appendValue(Fields& fields, const std::string& name, const std::string& expression,
                 const Value& value) {
  const Type type = value.type.isReference() ? value.type.target() : value.type;
  const bool pointsToData = type.kind() == TypeKind::Pointer && type.target().size() != 0;
  const bool hasParts =
      value.available && (type.isRecord() || type.kind() == TypeKind::Array || pointsToData);
  append(fields, {name, formatted(value, {.mostElements = 20, .typesPointer = false}),
                  value.type.spelling(), expression, hasParts ? "parts" : ""});
}

void appendMembers(Fields& fields, const std::string& whole, const Value& value) {
  for (const Member& member : value.type.info().members) {
    if (member.name.empty()) {
      appendMembers(fields, whole, value.member(member));
    } else {
      appendValue(fields, member.name, whole + '.' + member.name, value.member(member));
    }
  }
}

// Each row: id, name.
Fields threads(Session& session, Arguments) {
  Fields fields;
  for (const Dim3& block : session.isInKernel() ? session.launch().blocks() : std::vector<Dim3>()) {
    const int first = session.idOf({block, 0});
    for (ThreadId thread{block, 0}; thread.index < session.launch().info().block.volume();
         ++thread.index) {
      if (session.launch().state(thread) == ThreadState::Exited) continue;
      append(fields,
             {std::to_string(first + thread.index), describe(thread, session.launch().info())});
    }
  }
  return fields;
}

// Of a thread, or of the host. Each row: function, path, line, and "library" if it is one's.
Fields stack(Session& session, Arguments arguments) {
  Fields fields;
  for (const SourceLocation& frame : session.hostStack())
    append(fields, {frame.function, frame.file, std::to_string(frame.line), ""});
  for (const Frame& frame :
       session.isInKernel() ? stackOf(session, arguments[0]) : std::vector<Frame>()) {
    const Place& place = frame.place();
    append(fields, {shortName(place.function), place.line != 0 ? session.pathOf(*place.file) : "",
                    std::to_string(place.line), place.file->isLibrary ? "library" : ""});
  }
  return fields;
}

Fields locals(Session& session, Arguments arguments) {
  const Frame frame = frameIn(session, arguments);
  Fields fields;
  std::set<std::string> seen;
  for (const bool parameters : {true, false}) {
    for (const auto& [name, value] : frame.variables(parameters)) {
      if (seen.insert(name).second) appendValue(fields, name, name, value);
    }
  }
  return fields;
}

Fields builtins(Session& session, Arguments arguments) {
  const Frame frame = frameIn(session, arguments);
  Fields fields;
  for (const std::string name : {"threadIdx", "blockIdx", "blockDim", "gridDim"})
    appendValue(fields, name, name, frame.find(name).value());
  return fields;
}

Fields registers(Session& session, Arguments arguments) {
  Fields fields;
  for (const auto& [name, value] : frameIn(session, arguments).registers())
    appendValue(fields, name, name.starts_with('%') ? name : '%' + name, value);
  return fields;
}

Value valueIn(Session& session, Arguments arguments) {
  const Frame frame = frameIn(session, arguments);
  return Expression(arguments[2]).evaluate(session.surroundings(&frame));
}

Fields evaluate(Session& session, Arguments arguments) {
  Fields fields;
  appendValue(fields, arguments[2], '(' + arguments[2] + ')', valueIn(session, arguments));
  return fields;
}

Fields parts(Session& session, Arguments arguments) {
  const std::string& whole = arguments[2];
  Value value = valueIn(session, arguments);
  Fields fields;
  if (value.type.kind() == TypeKind::Pointer) {
    value = value.pointee();
    if (!value.type.isRecord()) {
      appendValue(fields, "[0]", whole + "[0]", value);
      return fields;
    }
  }
  appendMembers(fields, whole, value);
  const std::uint64_t count = value.type.kind() == TypeKind::Array ? value.type.info().count : 0;
  for (std::uint64_t index = 0; index < std::min(count, kMostChildren); ++index) {
    const std::string name = fmt::format("[{}]", index);
    appendValue(fields, name, whole + name, value.element(index));
  }
  return fields;
}

Fields focus(Session& session, Arguments arguments) {
  if (!session.isInKernel()) return {};
  session.focusOn(session.threadWith(static_cast<int>(parseCount(arguments[0]))));
  if (!arguments[1].empty()) session.select(parseCount(arguments[1]));
  return {};
}

// Takes the arguments of `break`, and the hits to ignore. One row: number, and line if it has code.
Fields breakpoint(Session& session, Arguments arguments) {
  const std::uint32_t ignored = parseCount(arguments[1]);
  Breakpoint& added = addBreakpoint(session, arguments[0], false);
  added.ignored = ignored;
  const std::optional<Place> place = added.location.resolve(session.symbols);
  return {std::to_string(added.number), place ? std::to_string(place->line) : ""};
}

// Takes the arguments of `watch`, the accesses, and the hits to ignore. Gives the number.
Fields watchpoint(Session& session, Arguments arguments) {
  const std::uint32_t ignored = parseCount(arguments[2]);
  Breakpoint& added = addWatchpoint(session, arguments[0], arguments[1]);
  added.ignored = ignored;
  return {std::to_string(added.number)};
}

struct Query {
  std::string_view name;
  Fields (*answer)(Session&, Arguments);
  std::size_t arguments;
};

constexpr Query kQueries[] = {
    {"threads", threads, 0},   {"stack", stack, 1},         {"locals", locals, 2},
    {"builtins", builtins, 2}, {"registers", registers, 2}, {"evaluate", evaluate, 3},
    {"parts", parts, 3},       {"focus", focus, 2},         {"break", breakpoint, 2},
    {"watch", watchpoint, 3},
};

}  // namespace

Fields answerQuery(Session& session, Arguments query) {
  for (const Query& known : kQueries) {
    if (query.size() > known.arguments && query[0] == known.name)
      return known.answer(session, query.subspan(1));
  }
  throw Error("The program uses another version of Ocelot than the debugger.");
}

}  // namespace ocelot::debugger
