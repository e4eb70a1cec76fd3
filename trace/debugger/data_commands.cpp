// Commands that show and change values.
#include <algorithm>
#include <cstdio>

#include "support/text.h"
#include "trace/debugger/arithmetic.h"
#include "trace/debugger/commands.h"
#include "trace/debugger/session.h"

namespace ocelot::debugger {
namespace {

constexpr std::uint64_t kMostExamined = 1 << 16;

// The original debugger's `print asm` and its like, unless a variable has such a name.
bool printsAsOriginal(Session& session, std::string_view arguments) {
  constexpr std::pair<std::string_view, std::string_view> kForms[] = {
      {"asm", "x/10i $pc"}, {"reg", "info registers"}, {"warp", "info warps"},
      {"pc", "print $pc"},  {"loc", "frame"},          {"mem", "x/400xb "}};
  const std::string_view word = takeWord(arguments);
  const auto* form = std::ranges::find(kForms, word, [](const auto& each) { return each.first; });
  if (form == std::end(kForms) || !session.isInKernel() || session.frame().find(word)) return false;
  std::string text(form->second);
  if (word == "mem")
    text += fmt::format("{}{}", arguments.starts_with("0x") ? "" : "0x", arguments);
  std::string_view line = text;
  const Command& command = takeCommand(line);
  command.run(session, line);
  return true;
}

void print(Session& session, std::string_view arguments) {
  if (printsAsOriginal(session, arguments)) return;
  const Format format = Format::take(arguments);
  if (format.count || format.bytes != 0 || format.letter == 'i')
    throw Error("A count, a size and the format i are meaningless in \"print\"; use x.");
  const Value value = session.evaluate(arguments.empty() ? "$" : arguments);
  if (value.available && value.type.kind() != TypeKind::Array && value.type.size() != 0)
    value.read();
  session.print("${} = {}\n", session.remember(value), session.show(value, format));
}

void printInstructions(Session& session, std::uint64_t first, std::uint64_t count) {
  const Frame& frame = session.frame();
  if (first >= frame.function->size())
    throw Error("The function has no instruction with that index.");
  session.examined.next = std::min<std::uint64_t>(first + count, frame.function->size());
  for (; first < session.examined.next; ++first) session.printInstruction(frame, first);
}

void printMemory(Session& session, const Format& format, std::uint64_t count) {
  Address& address = session.examined.next;
  const bool isText = format.letter == 's';
  const Type type = integerType(isText ? 1 : format.bytes, true);
  const unsigned perLine = isText ? 1 : format.bytes == 8 ? 2 : format.bytes == 4 ? 4 : 8;
  std::string line;
  try {
    for (std::uint64_t i = 0; i < count; ++i) {
      if (i % perLine == 0) line += fmt::format("{}{:#x}:", i == 0 ? "" : "\n", address);
      const Value value = Value::at(type, address, &session.launch(), session.frame().thread);
      value.read();
      if (isText) {
        const std::string text = readText(value, session.setup.mostElements);
        const bool isCut = text.size() == session.setup.mostElements;
        line += '\t' + quoted(text) + (isCut ? "..." : "");
        address += text.size() + (isCut ? 0 : 1);
      } else {
        line += '\t' + formatted(value, {format.letter == 'x' ? 'z' : format.letter});
        address += format.bytes;
      }
    }
  } catch (const Error&) {
    if (contains(line, "\t")) session.print("{}\n", line);
    throw;
  }
  session.print("{}\n", line);
}

// What is not given is as in the last use, or else suits what the pointer points to.
void examine(Session& session, std::string_view arguments) {
  session.run();
  const Format given = Format::take(arguments);
  Format& format = session.examined.format;
  if (!arguments.empty()) {
    const Value value = decayed(session.evaluate(arguments));
    if (value.type.kind() != TypeKind::Pointer && !value.type.isInteger())
      throw Error("The value is no address.");
    session.examined.next = value.bits();
    const Type target = value.type.target();
    if (target.isNumber()) format.bytes = std::clamp<std::uint64_t>(target.size(), 1, 8);
    format.count = 1;
  }
  if (given.count) format.count = given.count;
  if (given.letter != 0 || format.letter == 0)
    format.letter = given.letter != 0 ? given.letter : 'x';
  if (format.bytes == 0 || (format.letter == 'f' && format.bytes == 1)) format.bytes = 4;
  if (given.letter == 'c' || given.letter == 'a') format.bytes = given.letter == 'c' ? 1 : 8;
  if (given.bytes != 0) format.bytes = given.bytes;
  const std::uint64_t count = std::min(format.count.value_or(1), kMostExamined);
  if (format.letter == 'i') return printInstructions(session, session.examined.next, count);
  printMemory(session, format, count);
}

void display(Session& session, std::string_view arguments) {
  Setup& setup = session.setup;
  if (arguments.empty()) {
    for (const Display& each : setup.displays) session.printDisplay(each);
    return;
  }
  std::string_view text = arguments;
  const bool isInstruction = Format::take(text).letter == 'i';
  const Expression expression(text);
  if (session.isInKernel() && !isInstruction) expression.type(session.surroundings());
  session.printDisplay(setup.displays.emplace_back(++setup.lastDisplay, std::string(arguments)));
}

void undisplay(Session& session, std::string_view arguments) {
  if (arguments.empty()) session.setup.displays.clear();
  while (!arguments.empty()) {
    const auto number = static_cast<int>(parseCount(takeWord(arguments)));
    const auto isIt = [&](const Display& each) { return each.number == number; };
    if (std::erase_if(session.setup.displays, isIt) == 0)
      throw Error(fmt::format("No display number {}.", number));
  }
}

template <bool InFull>
void printType(Session& session, std::string_view arguments) {
  const Type type = Expression(arguments).type(session.surroundings());
  session.print("type = {}\n", InFull ? definitionOf(type) : type.spelling());
}

bool parseSwitch(std::string_view word) {
  if (word != "on" && word != "off") throw Error("\"on\" or \"off\" expected.");
  return word == "on";
}

// False if the words are no setting.
bool changeSetting(Session& session, std::string_view words) {
  const auto take = [&](std::string_view name) {
    std::string_view rest = words;
    for (std::string_view wanted = name; !wanted.empty();) {
      if (takeWord(rest) != takeWord(wanted)) return false;
    }
    if (!rest.empty() && contains("=[.", rest.substr(0, 1)) && name != "args") return false;
    words = rest;
    return true;
  };
  Setup& setup = session.setup;
  if (take("args")) {
    session.ask(Action::SetArguments, words);
  } else if (take("print elements")) {
    setup.mostElements =
        words == "unlimited" || parseCount(words) == 0 ? Value::kMostBytes : parseCount(words);
  } else if (take("cuda break_on_launch")) {
    if (!contains(" none application all ", fmt::format(" {} ", words)))
      throw Error("\"none\", \"application\" or \"all\" expected.");
    setup.stopsAtEveryKernel = words != "none";
  } else if (take("stop-at-findings")) {
    setup.stopsAtFindings = parseSwitch(words);
  } else if (take("pagination") || take("confirm")) {
    if (parseSwitch(words)) throw Error("That is always off.");
  } else if (take("breakpoint pending")) {
    if (words == "off") throw Error("That is always on.");
  } else {
    return false;
  }
  return true;
}

void set(Session& session, std::string_view arguments) {
  if (changeSetting(session, arguments)) return;
  std::string_view rest = arguments;
  const std::string_view word = takeWord(rest);
  const bool hasKeyword = (word == "var" || word == "variable") && !rest.starts_with('=');
  if (!contains(arguments, "=") && !contains(arguments, "++") && !contains(arguments, "--"))
    throw Error("Expected an assignment, or a setting that \"help set\" lists.");
  session.evaluate(hasKeyword ? rest : arguments);
}

template <class T>
std::string withPrintf(const std::string& specification, T value) {
  char text[512];
  const int length = std::snprintf(text, sizeof text, specification.c_str(), value);
  return {text, std::clamp<std::size_t>(std::max(length, 0), 0, sizeof text - 1)};
}

std::string convert(const Session& session, const std::string& flags, char letter,
                    const Value& value) {
  if (contains("aAeEfFgG", {&letter, 1}))
    return withPrintf(flags + letter, converted(value, builtinType("double")).real());
  if (letter == 's') {
    const Value text = value.type.kind() == TypeKind::Pointer ? value.pointee() : value;
    return withPrintf(flags + letter, readText(text, session.setup.mostElements).c_str());
  }
  if (!contains("diuoxXcp", {&letter, 1})) throw Error("The format has an unknown conversion.");
  const bool isSigned = letter == 'd' || letter == 'i';
  const std::uint64_t size = value.type.isInteger() && value.type.size() <= 4 && !isSigned ? 4 : 8;
  const std::uint64_t bits = converted(value, integerType(size, isSigned)).bits();
  if (letter == 'c') return withPrintf(flags + letter, static_cast<int>(bits));
  return withPrintf(flags + (letter == 'p' ? "#lx" : std::string{'l', letter}), bits);
}

void printFormatted(Session& session, std::string_view arguments) {
  std::size_t end = 1;
  while (end < arguments.size() && arguments[end] != '"') end += arguments[end] == '\\' ? 2 : 1;
  if (!arguments.starts_with('"') || end >= arguments.size()) throw Error("Bad format string.");
  const std::string format = unescaped(arguments.substr(1, end - 1));
  const std::vector<Value> values =
      Expression(arguments.substr(end + 1)).evaluateList(session.surroundings());
  auto next = values.begin();
  std::string text;
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%' || format[at + 1] == '%') {
      text += format[at];
      at += format[at] == '%' ? 1 : 0;
      continue;
    }
    const std::size_t flagsEnd =
        std::min(format.find_first_not_of("-+ #0123456789.", at + 1), format.size());
    const std::string flags = format.substr(at, std::min<std::size_t>(flagsEnd - at, 8));
    at = std::min(format.find_first_not_of("hlz", flagsEnd), format.size());
    if (next == values.end()) throw Error("The format needs more arguments.");
    text += convert(session, flags, format[at], *next++);
  }
  if (next != values.end()) throw Error("The format has too many arguments.");
  session.output += text;
}

constexpr Command kCommands[] = {
    {"print p inspect", print, "[/F] EXPR",
     "Show the value of a C expression\nF is x, d, u, o, t (binary), z, c, a, or f, which takes an "
     "integer's bits as a float\nA[I]@N is N elements; $r1 or %r1 a PTX register; $1 an earlier "
     "value; $name your own variable",
     Repetition::Whole},
    {"x", examine, "[/NFU] ADDRESS",
     "Show N units of memory\n"
     "F is as for print, or s (text) or i (instructions, from an index such as $pc)\n"
     "U is b, h, w or g, for 1, 2, 4 or 8 bytes",
     Repetition::Bare},
    {"set", set, "[var] LVALUE = EXPR",
     "Change a variable, a register or memory\n"
     "There are also these settings:\n"
     "  set args ARGS\n"
     "  set print elements N|unlimited\n"
     "  set cuda break_on_launch application|none\n"
     "  set stop-at-findings on|off"},
    {"display disp", display, "[/F] EXPR", "Show the value at each stop"},
    {"undisplay", undisplay, "[N...]", "Stop showing these, or all"},
    {"printf", printFormatted, "\"FORMAT\", EXPR...", "As in C"},
    {"ptype pt", printType<true>, "EXPR|TYPE", "Show the type, with its members"},
    {"whatis", printType<false>, "EXPR", "Show the type's name"},
};

void printVariables(Session& session, bool parameters) {
  const std::vector<NamedValue> variables = session.frame().variables(parameters);
  for (const NamedValue& variable : variables)
    session.print("{} = {}\n", variable.name,
                  session.show(variable.value, {.typesPointer = false}));
  if (session.frame().function->scopes().empty()) {
    session.print("No variables: this code was built without -G. Try \"info registers\".\n");
  } else if (variables.empty()) {
    session.print("No {}.\n", parameters ? "arguments" : "locals");
  }
}

}  // namespace

Commands dataCommands() { return kCommands; }

void printLocals(Session& session, std::string_view) { printVariables(session, false); }

void printArguments(Session& session, std::string_view) { printVariables(session, true); }

void printDisplays(Session& session, std::string_view) {
  if (session.setup.displays.empty()) session.print("There are no auto-display expressions now.\n");
  for (const Display& each : session.setup.displays)
    session.print("{}: {}\n", each.number, each.text);
}

void printRegisters(Session& session, std::string_view names) {
  const Frame& frame = session.frame();
  std::vector<NamedValue> registers = names.empty() ? frame.registers() : std::vector<NamedValue>();
  while (!names.empty()) {
    const std::string_view word = takeWord(names);
    const std::string name(word.substr(word.starts_with('%') || word.starts_with('$') ? 1 : 0));
    const std::optional<Value> value = frame.findRegister(name);
    if (!value) throw Error(fmt::format("Invalid register `{}'", printable(word, 40)));
    registers.push_back({'%' + name, *value});
  }
  for (const auto& [name, value] : registers)
    session.print("{:<14} {:<18} {}\n", name, formatted(value, {'x'}), formatted(value));
}

}  // namespace ocelot::debugger
