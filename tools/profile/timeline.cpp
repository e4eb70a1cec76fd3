#include "tools/profile/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/quoting.h"
#include "tools/profile/time_tables.h"

namespace ocelot::profiler {
namespace {

std::string microseconds(Time time) { return fmt::format("{}.{:03}", time / 1000, time % 1000); }

// The format wants the slices of a track to nest. So a track has as many lanes as it takes.
struct Track {
  struct Lane {
    int id;
    std::vector<Time> ends;  // Of the slices that the next may lie in.
  };

  int process;
  std::string name;
  bool nests = false;
  std::vector<Lane> lanes;
};

// A function goes on across the calls that it makes, and across short pauses.
std::vector<Charge> joinedStretches(const std::vector<Charge>& charges) {
  constexpr Time kLongestPause = 1'000'000;
  std::vector<Charge> stretches;
  for (const Charge& charge : charges) {
    if (!stretches.empty() && stretches.back().name == charge.name &&
        charge.begin - stretches.back().end < kLongestPause) {
      stretches.back().end = charge.end;
    } else {
      stretches.push_back(charge);
    }
  }
  return stretches;
}

class TimelineWriter {
 public:
  TimelineWriter(const Recording& recording, Time least) : recording_(recording), least_(least) {
    for (const std::string& name : recording.names) names_.push_back(jsonString(name));
  }

  std::string write(const Account& account) && {
    for (std::size_t i = 0; i < recording_.threads.size(); ++i)
      writeThread(recording_.threads[i], account.hostCode[i]);
    writeWork();
    if (text_.ends_with(',')) text_.pop_back();
    return std::move(text_) + "\n]}\n";
  }

 private:
  // Above all ids of real threads.
  static constexpr int kFirstLane = 1 << 22;

  void writeMetadata(std::string_view what, int process, int lane, std::string_view name) {
    text_ += fmt::format(
        "\n"
        R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}}}},)",
        what, process, lane, jsonString(name));
  }

  Track::Lane& laneFor(Track& track, const Span& span) {
    for (Track::Lane& lane : track.lanes) {
      while (!lane.ends.empty() && lane.ends.back() <= span.begin) lane.ends.pop_back();
      if (lane.ends.empty() || (track.nests && span.end <= lane.ends.back())) return lane;
    }
    const auto program = recording_.programs.find(track.process);
    if (named_.insert(track.process).second && program != recording_.programs.end())
      writeMetadata("process_name", track.process, 0, program->second);
    writeMetadata("thread_name", track.process, ++lastLane_, track.name);
    return track.lanes.emplace_back(Track::Lane{lastLane_});
  }

  // Gives its lane, or 0 if it is left out.
  int writeSlice(Track& track, const Span& span, NameId name, std::string_view category,
                 std::string_view arguments = "") {
    if (span.duration() < least_) return 0;
    Track::Lane& lane = laneFor(track, span);
    lane.ends.push_back(span.end);
    text_ += fmt::format(
        "\n"
        R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}},)",
        names_[name], category, track.process, lane.id, microseconds(span.begin),
        microseconds(span.duration()), arguments);
    return lane.id;
  }

  void writeThread(const HostThread& thread, const std::vector<Charge>& hostCode) {
    const std::string name = !thread.name.empty()          ? thread.name
                             : thread.id == thread.process ? "main thread"
                                                           : fmt::format("thread {}", thread.id);
    Track ranges{thread.process, name + ": NVTX", true};
    Track functions{thread.process, name + ": functions"};
    Track calls{thread.process, name + ": API calls"};
    for (const Range& range : thread.ranges) writeSlice(ranges, range, range.name, "range");
    for (const Charge& stretch : joinedStretches(hostCode))
      writeSlice(functions, stretch, stretch.name, nameOf(stretch.part));
    for (const HostCall& call : thread.calls) {
      writeSlice(calls, call, call.name, nameOf(Part::Api),
                 call.count == 1 ? "" : fmt::format(R"("calls":{})", call.count));
    }
    callLanes_.push_back(calls.lanes.empty() ? 0 : calls.lanes.front().id);
  }

  static std::string argumentsOf(const DeviceWork& work) {
    const Work& record = *work.record;
    if (partOf(work) == Part::Copy) return fmt::format(R"("bytes":{})", record.bytes);
    if (record.type != Work::Type::Kernel) return "";
    return fmt::format(R"("grid":"{}","block":"{}","sharedBytes":{})", shapeText(record.grid),
                       shapeText(record.block), record.bytes);
  }

  // From the call that submitted the work.
  void writeArrow(const DeviceWork& work, int lane) {
    if (work.thread == kNone) return;
    const HostCall& call = recording_.threads[work.thread].calls[work.call];
    if (call.duration() < least_ || work.begin < call.begin) return;
    const auto writeEnd = [&](std::string_view phase, int at, Time time) {
      text_ += fmt::format(
          "\n"
          R"({{"ph":{},"name":"submit","cat":"flow","id":{},"pid":{},"tid":{},"ts":{}}},)",
          phase, &work - recording_.work.data() + 1, work.process, at, microseconds(time));
    };
    writeEnd(R"("s")", callLanes_[work.thread], call.begin);
    writeEnd(R"("f","bp":"e")", lane, work.begin);
  }

  void writeWork() {
    std::map<std::tuple<int, unsigned, std::uint64_t>, Track> streams;
    for (const DeviceWork& work : recording_.work) {
      const Work& record = *work.record;
      Track& track = streams[{work.process, record.device, record.stream}];
      if (track.name.empty())
        track = {work.process, fmt::format("device {}: stream {}", record.device, record.stream)};
      if (const int lane =
              writeSlice(track, work, work.name, nameOf(partOf(work)), argumentsOf(work)))
        writeArrow(work, lane);
    }
  }

  const Recording& recording_;
  const Time least_;
  std::vector<std::string> names_;  // As JSON.
  std::vector<int> callLanes_;      // Of each thread.
  std::set<int> named_;
  int lastLane_ = kFirstLane;
  std::string text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
};

}  // namespace

std::string timelineJson(const Recording& recording, const Account& account, Time least) {
  return TimelineWriter(recording, least).write(account);
}

Time leastToKeep(const Recording& recording, std::size_t count) {
  std::vector<Time> lengths;
  for (const DeviceWork& work : recording.work) lengths.push_back(work.duration());
  for (const HostThread& thread : recording.threads) {
    for (const HostCall& call : thread.calls) lengths.push_back(call.duration());
    for (const Range& range : thread.ranges) lengths.push_back(range.duration());
  }
  if (lengths.size() <= count) return 0;
  const auto last = lengths.begin() + static_cast<std::ptrdiff_t>(count);
  std::ranges::nth_element(lengths, last, std::greater());
  return *last + 1;
}

}  // namespace ocelot::profiler
