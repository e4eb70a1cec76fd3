#include "tools/debug/adapter.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <map>

#include "support/files.h"
#include "support/text.h"
#include "tools/debug/adapter_stream.h"
#include "tools/debug/debuggee.h"
#include "trace/debugger/commands.h"

namespace ocelot::debugger {
namespace {

using Row = std::span<const std::string>;
using Words = std::vector<std::string>;

// Stands for the program whenever no kernel is stopped.
constexpr int kHostThread = 1;

constexpr const char* kCapabilities = R"({
  "supportsConfigurationDoneRequest": true, "supportsTerminateRequest": true,
  "supportsConditionalBreakpoints": true, "supportsHitConditionalBreakpoints": true,
  "supportsFunctionBreakpoints": true, "supportsDataBreakpoints": true,
  "supportsStepBack": true, "supportsSteppingGranularity": true,
  "supportsSetVariable": true, "supportsSetExpression": true,
  "supportsEvaluateForHovers": true, "supportsExceptionInfoRequest": true,
  "exceptionBreakpointFilters": [{"filter": "findings", "label": "Findings", "default": true}]
})";

// Clients write null, and Lua's an empty table of either kind, for what they leave out.
template <class T>
T field(const Json& object, const char* key, T otherwise = {}) {
  const auto found = object.find(key);
  return found == object.end() || found->empty() ? otherwise : found->get<T>();
}

std::string textOf(const Json& object, const char* key) { return field<std::string>(object, key); }

Json listOf(const Json& object, const char* key) { return field(object, key, Json::array()); }

std::string withCondition(const std::string& what, const Json& breakpoint) {
  const std::string condition = textOf(breakpoint, "condition");
  return condition.empty() ? what : what + " if " + condition;
}

std::string hitsToIgnore(const Json& breakpoint) {
  const std::string hit = textOf(breakpoint, "hitCondition");
  return hit.empty() ? "0" : std::to_string(std::max(parseCount(hit), 1U) - 1);
}

class Adapter final : Debuggee::Listener {
 public:
  explicit Adapter(tools::RunArguments defaults) : arguments_(std::move(defaults)) {}

  void serve() {
    while (!isOver_) {
      if (const std::optional<Json> request = stream_.take()) {
        answer(*request);
      } else if (!debuggee_ || debuggee_->wait(STDIN_FILENO, -1) == Debuggee::Wake::Other) {
        isOver_ = !stream_.fill();
      }
    }
  }

 private:
  // A frame of a thread, and with a query's name something in it that has variables.
  struct Handle {
    std::string thread, frame, query, expression;
  };

  void print(Origin origin, std::string_view text) override {
    constexpr const char* kCategories[] = {"console", "stdout", "stderr"};
    if (text.empty()) return;
    stream_.announce("output",
                     {{"category", kCategories[static_cast<int>(origin)]}, {"output", text}});
  }

  void stopped(const StopNotice& notice) override {
    stop_ = notice;
    handles_.clear();
    if (notice.reason != "step" || !notice.description.empty())
      print(Origin::Debugger, notice.output);
    Json body{{"reason", notice.reason},
              {"threadId", std::max(notice.thread, kHostThread)},
              {"allThreadsStopped", true}};
    if (!notice.description.empty()) body["text"] = notice.description;
    if (notice.breakpoint != 0) body["hitBreakpointIds"] = Json::array({notice.breakpoint});
    stream_.announce("stopped", body);
  }

  void ended(const tools::Ending& ending) override {
    stream_.announce("exited", {{"exitCode", ending.status}});
    stream_.announce("terminated");
  }

  void answer(const Json& request) {
    using Handler = Json (Adapter::*)(const Json&);
    static constexpr std::pair<std::string_view, Handler> kHandlers[] = {
        {"initialize", &Adapter::initialize},
        {"launch", &Adapter::launch},
        {"configurationDone", &Adapter::start},
        {"terminate", &Adapter::terminate},
        {"disconnect", &Adapter::disconnect},
        {"setBreakpoints", &Adapter::setBreakpoints},
        {"setFunctionBreakpoints", &Adapter::setFunctionBreakpoints},
        {"setExceptionBreakpoints", &Adapter::setExceptionBreakpoints},
        {"dataBreakpointInfo", &Adapter::dataBreakpointInfo},
        {"setDataBreakpoints", &Adapter::setDataBreakpoints},
        {"pause", &Adapter::pause},
        {"threads", &Adapter::threads},
        {"stackTrace", &Adapter::stackTrace},
        {"exceptionInfo", &Adapter::exceptionInfo},
        {"scopes", &Adapter::scopes},
        {"variables", &Adapter::variables},
        {"setVariable", &Adapter::setVariable},
        {"setExpression", &Adapter::setExpression},
        {"evaluate", &Adapter::evaluate}};
    const std::string name = request["command"];
    const auto* const known =
        std::ranges::find(kHandlers, name, [](const auto& each) { return each.first; });
    try {
      const Json given = field(request, "arguments", Json::object());
      stream_.respond(request, known != std::end(kHandlers) ? (this->*known->second)(given)
                                                            : move(name, given));
    } catch (const Json::exception& error) {
      stream_.refuse(request, fmt::format("The arguments are malformed: {}", error.what()));
    } catch (const Error& error) {
      stream_.refuse(request, error.what());
    }
    if (const char* const event = std::exchange(eventAfterResponse_, nullptr))
      stream_.announce(event);
  }

  Debuggee& debuggee() {
    if (!debuggee_) throw Error("No program has been launched.");
    return *debuggee_;
  }

  Reply ask(const Message& request) {
    Reply reply = debuggee().ask(request);
    if (!reply.error.empty()) throw Error(reply.error);
    return reply;
  }

  // Calls `convert` for each row of the answer.
  template <class Convert>
  Json query(Message request, std::size_t columns, Convert convert) {
    request.insert(request.begin(), "query");
    const Words fields = ask(request).fields;
    Json rows = Json::array();
    for (std::size_t first = 0; first + columns <= fields.size(); first += columns)
      rows.push_back(convert(Row(fields).subspan(first, columns)));
    return rows;
  }

  Json initialize(const Json& given) {
    lineShift_ = field(given, "linesStartAt1", true) ? 0 : 1;
    firstColumn_ = field(given, "columnsStartAt1", true) ? 1 : 0;
    return Json::parse(kCapabilities);
  }

  Json launch(const Json& given) {
    if (debuggee_) throw Error("A program has been launched already.");
    const std::string folder = textOf(given, "cwd"), program = textOf(given, "program");
    if (!folder.empty() && chdir(folder.c_str()) != 0)
      throw Error(fmt::format("cannot enter {}: {}", folder, std::strerror(errno)));
    for (const auto& [name, value] : field<std::map<std::string, std::string>>(given, "env"))
      setenv(name.c_str(), value.c_str(), 1);

    tools::RunArguments arguments = tools::parseRunArguments(field<Words>(given, "flags"), false);
    if (!arguments.command.empty()) throw Error("`flags` holds a word that is no flag.");
    arguments.flags.insert(arguments_.flags.begin(), arguments_.flags.end());
    arguments.command = program.empty() ? arguments_.command : Words{program};
    if (arguments.command.empty()) throw Error("Name the program to debug in `program`.");
    for (const std::string& word : field<Words>(given, "args")) arguments.command.push_back(word);

    stopsOnEntry_ = field<bool>(given, "stopOnEntry");
    noDebug_ = field<bool>(given, "noDebug");
    debuggee_.emplace(Target(std::move(arguments)), static_cast<Listener&>(*this), true);
    eventAfterResponse_ = "initialized";
    return {};
  }

  Json start(const Json&) {
    debuggee().start();
    debuggee().changeSetup().stopsAtFirstKernel = stopsOnEntry_;
    if (noDebug_) ask({"command", "detach"});
    return {};
  }

  Json terminate(const Json&) {
    if (debuggee_) debuggee_->kill();
    eventAfterResponse_ = "terminated";
    return {};
  }

  Json disconnect(const Json&) {
    debuggee_.reset();
    isOver_ = true;
    return {};
  }

  // Those that the editor sends again keep their numbers and their counts of hits. `add` gives the
  // fields of a new one: its number, and perhaps its line.
  template <class Add>
  Json replaceBreakpoints(const std::string& group, const Json& given, Add add) {
    std::multimap<std::string, Json> earlier = std::exchange(breakpoints_[group], {});
    Json results = Json::array();
    for (const Json& wanted : listOf(given, "breakpoints")) {
      const std::string key = wanted.dump();
      const auto kept = earlier.extract(key);
      try {
        results.push_back(kept ? kept.mapped() : describeBreakpoint(add(wanted)));
        breakpoints_[group].emplace(key, results.back());
      } catch (const Error& error) {
        results.push_back({{"verified", false}, {"message", error.what()}});
      }
    }
    for (const auto& [key, dropped] : earlier) debuggee().changeSetup().erase(dropped["id"]);
    return {{"breakpoints", results}};
  }

  Json describeBreakpoint(const Words& fields) const {
    Json result{{"id", std::stoi(fields[0])},
                {"verified", fields.size() == 1 || !fields[1].empty()}};
    if (fields.size() == 1) return result;
    if (fields[1].empty()) {
      result["message"] = "No device code that is known so far lies there.";
    } else if (fields[1] != "0") {
      result["line"] = std::stoi(fields[1]) - lineShift_;
    }
    return result;
  }

  Words addBreakpoint(const std::string& location, const Json& wanted) {
    return ask({"query", "break", withCondition(location, wanted), hitsToIgnore(wanted)}).fields;
  }

  Json setBreakpoints(const Json& given) {
    const std::string path = given.at("source").at("path");
    return replaceBreakpoints("file " + path, given, [&](const Json& wanted) {
      const std::int64_t line = wanted.at("line");
      return addBreakpoint(fmt::format("\"{}:{}\"", path, line + lineShift_), wanted);
    });
  }

  Json setFunctionBreakpoints(const Json& given) {
    return replaceBreakpoints("functions", given, [&](const Json& wanted) {
      return addBreakpoint(wanted.at("name"), wanted);
    });
  }

  Json setExceptionBreakpoints(const Json& given) {
    debuggee().changeSetup().stopsAtFindings = !listOf(given, "filters").empty();
    return {};
  }

  // The id is "THREAD FRAME EXPRESSION".
  Json dataBreakpointInfo(const Json& given) {
    const bool isPart = field<int>(given, "variablesReference") != 0;
    const Handle place = isPart ? handleIn(given, "variablesReference") : frameIn(given);
    const std::string expression = isPart ? expressionOfPart(given) : textOf(given, "name");
    return {{"dataId", fmt::format("{} {} {}", place.thread, place.frame, expression)},
            {"description", expression},
            {"accessTypes", Words{"write", "read", "readWrite"}}};
  }

  Json setDataBreakpoints(const Json& given) {
    return replaceBreakpoints("data", given, [&](const Json& wanted) {
      const std::string id = wanted.at("dataId"), access = textOf(wanted, "accessType");
      std::string_view rest = id;
      const std::string thread(takeWord(rest)), frame(takeWord(rest));
      ask({"query", "focus", thread, frame});
      const char* const kinds = access == "read" ? "r" : access == "readWrite" ? "rw" : "w";
      return ask({"query", "watch", withCondition(std::string(rest), wanted), kinds,
                  hitsToIgnore(wanted)})
          .fields;
    });
  }

  // The requests that let the program go on.
  Json move(const std::string& name, const Json& given) {
    static constexpr std::string_view kMoves[][3] = {
        {"continue", "continue", "continue"},
        {"next", "next", "nexti"},
        {"stepIn", "step", "stepi"},
        {"stepOut", "finish", "finish"},
        {"stepBack", "reverse-next", "reverse-nexti"},
        {"reverseContinue", "reverse-continue", "reverse-continue"}};
    const auto* const known =
        std::ranges::find(kMoves, name, [](const auto& each) { return each[0]; });
    if (known == std::end(kMoves))
      throw Error(fmt::format("Ocelot has no request `{}`.", printable(name)));
    if (!debuggee().isAlive()) throw Error("The program is not being run.");
    ask({"query", "focus", std::to_string(field(given, "threadId", stop_.thread)), ""});
    ask({"command", std::string((*known)[textOf(given, "granularity") == "instruction" ? 2 : 1])});
    return name == "continue" ? Json{{"allThreadsContinued", true}} : Json();
  }

  Json pause(const Json&) {
    if (!debuggee().isRunning()) return {};
    debuggee().interrupt();
    if (!debuggee().runsKernel())
      print(Origin::Debugger, "The program will stop in its next kernel.\n");
    return {};
  }

  Json threads(const Json&) {
    const auto describe = [](Row row) { return Json{{"id", std::stoi(row[0])}, {"name", row[1]}}; };
    Json all = debuggee_ ? query({"threads"}, 2, describe) : Json::array();
    if (all.empty()) all.push_back({{"id", kHostThread}, {"name", "host"}});
    return {{"threads", all}};
  }

  int addHandle(Handle handle) {
    handles_.push_back(std::move(handle));
    return static_cast<int>(handles_.size());
  }

  Handle handleIn(const Json& given, const char* key) const {
    const std::size_t index = field<std::size_t>(given, key) - 1;
    if (index >= handles_.size()) throw Error(fmt::format("That {} is not of this stop.", key));
    return handles_[index];
  }

  Handle frameIn(const Json& given) const {
    if (field<int>(given, "frameId") != 0) return handleIn(given, "frameId");
    return {std::to_string(stop_.thread), "0"};
  }

  Json stackTrace(const Json& given) {
    const std::string thread = std::to_string(given.at("threadId").get<int>());
    std::size_t depth = 0;
    const Json all = query({"stack", thread}, 4, [&](Row row) {
      const bool hasSource = !row[1].empty();
      Json frame{{"id", addHandle({thread, std::to_string(depth++)})},
                 {"name", row[0]},
                 {"line", hasSource ? std::stoi(row[2]) - lineShift_ : 0},
                 {"column", hasSource ? firstColumn_ : 0}};
      if (hasSource) frame["source"] = {{"name", baseName(row[1])}, {"path", row[1]}};
      if (!row[3].empty()) frame["presentationHint"] = "subtle";
      return frame;
    });
    const auto first = field<std::size_t>(given, "startFrame"),
               most = field<std::size_t>(given, "levels");
    Json frames = Json::array();
    for (std::size_t index = first; index < all.size() && (most == 0 || frames.size() < most);
         ++index)
      frames.push_back(all[index]);
    return {{"stackFrames", frames}, {"totalFrames", all.size()}};
  }

  Json exceptionInfo(const Json&) {
    return {{"exceptionId", "Ocelot"}, {"description", stop_.description}, {"breakMode", "always"}};
  }

  Json scopes(const Json& given) {
    constexpr std::pair<const char*, const char*> kScopes[] = {
        {"Locals", "locals"}, {"Thread", "builtins"}, {"Registers", "registers"}};
    const Handle frame = handleIn(given, "frameId");
    Json all = Json::array();
    for (const auto& [name, kind] : kScopes) {
      if (stop_.thread == 0) break;
      all.push_back({{"name", name},
                     {"variablesReference", addHandle({frame.thread, frame.frame, kind})},
                     {"expensive", kind == std::string_view("registers")}});
    }
    return {{"scopes", all}};
  }

  Json valuesOf(const Handle& whole) {
    return query({whole.query, whole.thread, whole.frame, whole.expression}, 5, [&](Row row) {
      const int parts =
          row[4].empty() ? 0 : addHandle({whole.thread, whole.frame, "parts", row[3]});
      return Json{{"name", row[0]},
                  {"value", row[1]},
                  {"type", row[2]},
                  {"evaluateName", row[3]},
                  {"variablesReference", parts}};
    });
  }

  Json valueOf(const Handle& frame, const std::string& expression, const char* key) {
    const Json value = valuesOf({frame.thread, frame.frame, "evaluate", expression}).at(0);
    return {{key, value["value"]},
            {"type", value["type"]},
            {"variablesReference", value["variablesReference"]}};
  }

  // The value shows the result of the assignment, and must not repeat it when it is opened.
  Json assign(const Handle& frame, const std::string& left, const Json& given) {
    valueOf(frame, fmt::format("{} = ({})", left, textOf(given, "value")), "value");
    return valueOf(frame, left, "value");
  }

  std::string expressionOfPart(const Json& given) {
    for (const Json& part : valuesOf(handleIn(given, "variablesReference"))) {
      if (part["name"] == given.at("name")) return part["evaluateName"];
    }
    throw Error("There is no such variable.");
  }

  Json variables(const Json& given) {
    return {{"variables", valuesOf(handleIn(given, "variablesReference"))}};
  }

  Json setVariable(const Json& given) {
    return assign(handleIn(given, "variablesReference"), expressionOfPart(given), given);
  }

  Json setExpression(const Json& given) {
    return assign(frameIn(given), textOf(given, "expression"), given);
  }

  // In the editor's console, what is no expression is a command.
  Json evaluate(const Json& given) {
    const std::string text = given.at("expression");
    const Handle frame = frameIn(given);
    try {
      return valueOf(frame, text, "result");
    } catch (const Error&) {
      if (textOf(given, "context") != "repl" || !isCommand(text)) throw;
    }
    ask({"query", "focus", frame.thread, frame.frame});
    const Reply reply = ask({"command", text});
    if (reply.action == Action::Resume || reply.action == Action::Detach) {
      stream_.announce("continued",
                       {{"threadId", std::stoi(frame.thread)}, {"allThreadsContinued", true}});
    } else if (reply.action != Action::Stay) {
      if (reply.action == Action::Collect) ask({"command", "end"});
      throw Error("That command is not for an editor's console.");
    }
    return {{"result", reply.output.substr(0, reply.output.find_last_not_of('\n') + 1)},
            {"variablesReference", 0}};
  }

  AdapterStream stream_;
  const tools::RunArguments arguments_;
  int lineShift_ = 0, firstColumn_ = 1;
  bool stopsOnEntry_ = false, noDebug_ = false, isOver_ = false;
  const char* eventAfterResponse_ = nullptr;
  // By file or kind, and then by what the editor has sent.
  std::map<std::string, std::multimap<std::string, Json>> breakpoints_;
  StopNotice stop_;
  std::vector<Handle> handles_;  // Of this stop.
  std::optional<Debuggee> debuggee_;
};

}  // namespace

int runAdapter(tools::RunArguments defaults) {
  Adapter(std::move(defaults)).serve();
  return 0;
}

}  // namespace ocelot::debugger
