// A row for each API call, and for each instruction of each thread.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "ocelot/trace/host_events.h"
#include "support/diagnostics.h"
#include "support/text.h"
#include "trace/metrics/metric.h"

namespace ocelot::metrics {
namespace {

class ApiTrace final : public Generator {
 public:
  explicit ApiTrace(const Setup& setup) : output_(setup.output) {}

  Events subscriptions() const override { return Events::ApiCalls; }
  bool threadSafe() const override { return true; }

  void apiCallBegins(const ApiCallEvent&) override { begun_ = Clock::now(); }
  void lastErrorRead(const ApiCallEvent& event) override {
    apiCallBegins(event);
    apiCall(event);
  }

  void apiCall(const ApiCallEvent& event) override {
    // The call that starts CUDA began before there was a generator.
    const Clock::time_point begun = std::max(begun_, origin_);
    Rows rows;
    rows.add(nanoseconds(begun - origin_), gettid(), event.call,
             event.status == 0 ? "success" : event.statusName, nanoseconds(Clock::now() - begun));
    output_->append(kApiCalls, rows);
  }

 private:
  using Clock = std::chrono::steady_clock;

  static std::uint64_t nanoseconds(std::chrono::nanoseconds time) { return time.count(); }

  static inline thread_local Clock::time_point begun_;
  const Clock::time_point origin_ = Clock::now();
  const std::shared_ptr<Output> output_;
};

// It is not thread-safe, so the rows come in an order that repeats.
class InstructionTrace final : public KernelWatcher {
 public:
  explicit InstructionTrace(const Setup& setup) : KernelWatcher(setup, Events::Instructions) {}

  void beforeInstruction(const InstructionEvent& event) override {
    if (!selects(event)) return;
    forEachThread(event, [&](unsigned lane, unsigned thread) {
      if (!settings().trace.threads.holds(thread)) return;
      const Thread who{event.launch.id, linearBlock(event), thread};
      const Step step{&event.instruction, valuesOf(event, lane)};
      // A call is listed before what it calls.
      if (event.instruction.opcode() == "call") return add(event.launch, who, step, "");
      unfinished_[who] = step;
    });
  }

  void afterInstruction(const InstructionEvent& event) override {
    if (unfinished_.empty()) return;
    forEachThread(event, [&](unsigned lane, unsigned thread) {
      const auto step = unfinished_.extract({event.launch.id, linearBlock(event), thread});
      if (step) add(event.launch, step.key(), step.mapped(), valuesOf(event, lane));
    });
  }

  // If the launch has failed, the last rows are the instructions that its threads were in.
  void launchEnds(const LaunchInfo& launch) override {
    std::erase_if(unfinished_, [&](const auto& entry) {
      if (std::get<0>(entry.first) != launch.id) return false;
      add(launch, entry.first, entry.second, "");
      return true;
    });
    texts_.clear();
    flush();
  }

 private:
  using Thread = std::tuple<std::uint64_t, std::uint64_t, unsigned>;  // Launch, block and thread.
  struct Step {
    const InstructionInfo* instruction;
    std::string reads;
  };

  bool selects(const InstructionEvent& event) const {
    const InstructionTraceSettings& wanted = settings().trace;
    return !full_ && wanted.launches.holds(event.launch.id) &&
           wanted.blocks.holds(linearBlock(event)) &&
           (wanted.opcodes.empty() ||
            std::ranges::count(wanted.opcodes, event.instruction.opcode()) != 0);
  }

  // The bits above a register's size are arbitrary.
  static std::uint64_t maskOf(const InstructionInfo& info, std::string_view name) {
    const FunctionListing& function = info.listing();
    const ListedInstruction& listed = function.instructions[info.index()];
    for (const auto* indices : {&listed.reads, &listed.writes}) {
      for (const std::uint32_t index : *indices) {
        const ListedRegister& found = function.registers[index];
        if (found.name == name && found.bits < 64) return (std::uint64_t{1} << found.bits) - 1;
      }
    }
    return UINT64_MAX;
  }

  static std::string valuesOf(const InstructionEvent& event, unsigned lane) {
    std::string text;
    for (const auto& [name, values] : event.registers) {
      text += fmt::format("{}{}={:#x}", text.empty() ? "" : " ", name,
                          values[lane] & maskOf(event.instruction, name));
    }
    return text;
  }

  void add(const LaunchInfo& launch, const Thread& who, const Step& step, std::string_view writes) {
    if (const std::uint64_t limit = settings().trace.limit; limit != 0 && count_ == limit) {
      if (std::exchange(full_, true)) return;
      return printWarning(fmt::format("the instruction trace ends after {}; see --trace-limit",
                                      counted(limit, "row")));
    }
    ++count_;
    const InstructionInfo& instruction = *step.instruction;
    std::string& text = texts_[&instruction];
    if (text.empty()) text = instruction.text();
    rows_.add(launch.id, launch.kernel, std::get<1>(who), std::get<2>(who), instruction.function(),
              instruction.index(), text, step.reads, writes);
    if (rows_.text().size() >= kLogBufferBytes) flush();
  }

  void flush() {
    output().append(kTrace, rows_);
    rows_.clear();
  }

  std::map<Thread, Step> unfinished_;
  std::map<const InstructionInfo*, std::string> texts_;
  Rows rows_;
  std::uint64_t count_ = 0;
  bool full_ = false;
};

}  // namespace

void addLogs(const Setup& setup, Generators& generators) {
  const MetricSettings& settings = setup.settings;
  if (settings.runtimeApiTrace) generators.push_back(std::make_shared<ApiTrace>(setup));
  if (settings.instructionTrace) generators.push_back(std::make_shared<InstructionTrace>(setup));
}

}  // namespace ocelot::metrics
