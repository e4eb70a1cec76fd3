#include "tools/profile/recording.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "support/diagnostics.h"
#include "support/files.h"
#include "tools/preload/elf_file.h"

namespace ocelot::profiler {
namespace {

constexpr Time kUnfinished = UINT64_MAX;

class FunctionTable {
 public:
  explicit FunctionTable(const std::string& path) : file_(path.c_str()) {
    file_.forEachFunction("", [&](std::string_view name, const Elf64_Sym& symbol) {
      functions_.push_back({symbol.st_value, symbol.st_size, name});
    });
    std::ranges::stable_sort(functions_, {}, &Function::address);
  }

  // Empty if it has no symbol. The pieces that a compiler makes of a function all have its name.
  std::string_view nameAt(std::uint64_t address) const {
    const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::address);
    if (after == functions_.begin() || address - after[-1].address >= after[-1].size) return {};
    const std::string_view name = after[-1].name;
    return name.starts_with("_Z") ? name.substr(0, name.find('.')) : name;
  }

 private:
  struct Function {
    std::uint64_t address, size;
    std::string_view name;
  };

  preload::ElfFile file_;
  std::vector<Function> functions_;
};

class LogReader {
 public:
  LogReader(std::span<const std::byte> log, Span run) : log_(log), run_(run) {
    result_.wall = run.duration();
    for (const char* fixed : {"[asleep]", "[host code, not sampled]", "[starting the program]",
                              "[Ocelot, outside API calls]"}) {
      nameOf(fixed);
    }
  }

  Recording read() && {
    const std::uint64_t used = at<LogHeader>(0)->used;
    result_.isTruncated = used > log_.size();
    log_ = log_.first(std::min<std::size_t>(used, log_.size()));
    for (std::size_t offset = kSmallestPage; const Page* const page = at<Page>(offset);) {
      const bool isValid = page->size != 0 && page->size % kSmallestPage == 0;
      if (isValid) readPage(*page, offset + sizeof(Page), offset + page->size);
      offset += isValid ? page->size : kSmallestPage;
    }
    matchAnnotations();
    finish();
    return std::move(result_);
  }

 private:
  struct Process {
    std::string folder;
    Time lastSeen = 0;
    bool hasExited = false, isChildOfLauncher = false;
  };

  template <class T>
  const T* at(std::size_t offset) const {
    const bool fits = offset % alignof(T) == 0 && offset + sizeof(T) <= log_.size();
    return fits ? reinterpret_cast<const T*>(&log_[offset]) : nullptr;
  }

  std::string_view textOf(TextId id) const {
    const Text* const text = id != 0 ? at<Text>(id) : nullptr;
    if (text == nullptr || text->length > log_.size() - id - sizeof(Text)) return {};
    return {reinterpret_cast<const char*>(text + 1), text->length};
  }

  NameId nameOf(const std::string& name) {
    const auto [entry, isNew] = names_.try_emplace(name, result_.names.size());
    if (isNew) result_.names.push_back(name);
    return entry->second;
  }

  NameId nameAt(TextId id) {
    const auto [entry, isNew] = namesOfTexts_.try_emplace(id);
    if (isNew) entry->second = nameOf(demangle(textOf(id)));
    return entry->second;
  }

  Time timeOf(Time time) {
    time = std::clamp(time, run_.begin, run_.end) - run_.begin;
    process_->lastSeen = std::max(process_->lastSeen, time);
    return time;
  }

  Span spanOf(Time begin, Time end) {
    return {timeOf(begin), end == 0 ? kUnfinished : timeOf(end)};
  }

  std::uint32_t threadIndex(int process, int id) {
    const auto [entry, isNew] = threads_.try_emplace({process, id}, result_.threads.size());
    if (isNew) result_.threads.push_back({.process = process, .id = id});
    return entry->second;
  }

  HostThread& thread() { return result_.threads[thread_]; }

  void readPage(const Page& page, std::size_t offset, std::size_t end) {
    page_ = page;
    process_ = &processes_[page.process];
    thread_ = threadIndex(page.process, page.thread);
    while (const Record* const record = offset < end ? at<Record>(offset) : nullptr) {
      if (record->kind == RecordKind::None || record->size == 0) return;
      dispatch<Start, Sample, Annotation, Call, Order, Work, Line>(record->kind, offset);
      offset += record->size;
    }
  }

  template <class... Records>
  void dispatch(RecordKind kind, std::size_t offset) {
    ((kind == Records::kKind && at<Records>(offset) ? add(*at<Records>(offset)) : void()), ...);
  }

  void add(const Start& start) {
    result_.programs[page_.process] = baseName(textOf(start.program));
    process_->folder = textOf(start.folder);
    process_->isChildOfLauncher = start.parent == getpid();
    thread().samples.push_back({timeOf(start.time), start.usage, kStartName});
  }

  void add(const Sample& sample) {
    process_->hasExited |= sample.endsProcess != 0;
    thread().samples.push_back({timeOf(sample.time), sample.usage, functionOf(sample)});
  }

  NameId functionOf(const Sample& sample) {
    if (sample.object == 0) return kUnsampledName;
    std::string path(textOf(sample.object));
    if (path.empty()) return nameOf("[code made at run time]");
    if (baseName(path).starts_with("libocelot")) return kOcelotName;
    if (!path.starts_with('/')) path = process_->folder + '/' + path;
    const std::string_view symbol =
        objects_.try_emplace(path, path).first->second.nameAt(sample.address);
    return nameOf(symbol.empty() ? fmt::format("[{}]", baseName(path)) : demangle(symbol));
  }

  void add(const Annotation& annotation) {
    annotations_.emplace_back(timeOf(annotation.time), thread_, &annotation);
  }

  void add(const Call& call) {
    thread().calls.push_back(
        {spanOf(call.begin, call.end), nameAt(call.name), std::max(call.count, 1U), page_.source,
         static_cast<std::uint32_t>(thread().orders.size()), kNone, call.notReady != 0});
  }

  void add(const Order& order) { thread().orders.push_back(&order); }

  void add(const Work& work) {
    if (work.type > Work::Type::Staging) return;
    result_.work.push_back(
        {spanOf(work.begin, work.end), &work, nameAt(work.name), page_.process, page_.source});
  }

  void add(const Line& line) {
    const std::string_view file = textOf(line.file);
    result_.lines.push_back({std::string(textOf(line.kernel)),
                             line.text != 0 ? demangle(file) : std::string(file), line.number,
                             std::string(textOf(line.text)), line.counts});
  }

  // Pushed ranges nest within a thread and a domain. The others may end on any thread.
  void matchAnnotations() {
    using enum Annotation::Action;
    struct Open {
      std::uint32_t thread;
      std::size_t range;
    };
    std::map<std::tuple<int, int, std::string_view, std::uint64_t>, std::vector<Open>> open;
    std::ranges::stable_sort(annotations_, {},
                             [](const auto& entry) { return std::get<0>(entry); });
    for (const auto& [time, index, annotation] : annotations_) {
      HostThread& thread = result_.threads[index];
      const Annotation::Action action = annotation->action;
      const std::string message(textOf(annotation->message));
      if (action == NameThread) {
        result_.threads[threadIndex(thread.process, static_cast<int>(annotation->id))].name =
            message;
        continue;
      }
      const std::string_view domain = textOf(annotation->domain);
      const bool nests = action == Push || action == Pop;
      std::vector<Open>& stack =
          open[{thread.process, nests ? thread.id : 0, nests ? domain : "", annotation->id}];
      if (action == Pop || action == End) {
        if (stack.empty()) continue;
        result_.threads[stack.back().thread].ranges[stack.back().range].end = time;
        stack.pop_back();
        continue;
      }
      if (action != Mark) stack.push_back({index, thread.ranges.size()});
      const std::string name = message.empty() ? "[unnamed]" : message;
      thread.ranges.push_back({{time, action == Mark ? time : kUnfinished},
                               nameOf(domain.empty() ? name : fmt::format("{}:{}", domain, name))});
    }
  }

  // What has not ended lasts until its process was last known to be there.
  void settle(Span& span, int id) {
    const Process& process = processes_[id];
    if (span.end == kUnfinished)
      span.end = process.isChildOfLauncher && !process.hasExited ? result_.wall : process.lastSeen;
    span.end = std::max(span.begin, span.end);
  }

  void finish() {
    for (HostThread& thread : result_.threads) {
      Time earliest = 0;
      for (HostCall& call : thread.calls) {
        call.begin = std::max(call.begin, earliest);
        settle(call, thread.process);
        earliest = call.end;
      }
      for (Range& range : thread.ranges) settle(range, thread.process);
      std::ranges::stable_sort(thread.samples, {}, &HostSample::time);
    }
    for (DeviceWork& work : result_.work) settle(work, work.process);
    std::ranges::stable_sort(result_.work, {}, &DeviceWork::begin);
  }

  std::span<const std::byte> log_;
  const Span run_;
  Recording result_;
  std::unordered_map<std::string, NameId> names_;
  std::unordered_map<TextId, NameId> namesOfTexts_;
  std::map<int, Process> processes_;
  std::map<std::pair<int, int>, std::uint32_t> threads_;
  std::map<std::string, FunctionTable> objects_;
  std::vector<std::tuple<Time, std::uint32_t, const Annotation*>> annotations_;
  // Of the page that is being read.
  Page page_{};
  Process* process_ = nullptr;
  std::uint32_t thread_ = 0;
};

}  // namespace

Recording readLog(std::span<const std::byte> log, Span run) { return LogReader(log, run).read(); }

}  // namespace ocelot::profiler
