#include "tools/profile/time_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace ocelot::profiler {
namespace {

constexpr Column kPercent{"percent", "Time(%)", Format::Percent};
constexpr Column kTime{"nanoseconds", "Time", Format::Time};
constexpr Column kName{"name", "Name"};
constexpr Column kRate{"bytesPerSecond", "Throughput", Format::Rate};
constexpr double kSecond = 1e9;

struct Tally {
  NameId name = 0;
  std::uint64_t calls = 0, extra = 0;
  Time total = 0, least = UINT64_MAX, most = 0;
};

// Adds up spans by their names.
class Tallies {
 public:
  explicit Tallies(const Recording& recording) : names_(recording.names) {}

  Tally& add(NameId name, Time time, std::uint64_t calls = 1) {
    Tally& tally = tallies_[name];
    tally.name = name;
    tally.calls += calls;
    tally.total += time;
    tally.least = std::min(tally.least, time / calls);
    tally.most = std::max(tally.most, time / calls);
    total_ += time;
    return tally;
  }

  Time total() const { return total_; }

  std::vector<Tally> longestFirst() const {
    std::vector<Tally> all;
    for (const auto& [name, tally] : tallies_) all.push_back(tally);
    std::ranges::stable_sort(all, std::greater(), &Tally::total);
    return all;
  }

  // nvprof's columns, with the share of `whole`, and with `more` before the name.
  Table table(std::string_view key, std::string_view title, Time whole,
              const std::vector<Column>& more = {}, Row (*cellsOf)(const Tally&) = nullptr) const {
    Table table{key,
                title,
                {kPercent,
                 kTime,
                 {"calls", "Calls", Format::Count},
                 {"average", "Avg", Format::Time},
                 {"minimum", "Min", Format::Time},
                 {"maximum", "Max", Format::Time}}};
    table.columns.insert(table.columns.end(), more.begin(), more.end());
    table.columns.push_back(kName);
    for (const Tally& tally : longestFirst()) {
      Row& row = table.rows.emplace_back(Row{percent(tally.total, whole), tally.total, tally.calls,
                                             tally.total / tally.calls, tally.least, tally.most});
      if (cellsOf != nullptr) std::ranges::move(cellsOf(tally), std::back_inserter(row));
      row.emplace_back(names_[tally.name]);
    }
    return table;
  }

 private:
  const std::vector<std::string>& names_;
  std::map<NameId, Tally> tallies_;
  Time total_ = 0;
};

Row extraOf(const Tally& tally) { return Row{tally.extra}; }

Table accountTable(const Recording& recording, const Account& account) {
  Table table{"account",
              "The wall time, with each wait charged to the work waited for",
              {kPercent, kTime, {"part", "Part"}, kName}};
  for (const auto& [part, name, time] : account.shares) {
    table.rows.push_back(
        {percent(time, recording.wall), time, std::string(nameOf(part)), recording.names[name]});
  }
  return table;
}

Tallies talliesOf(const Recording& recording, Part part) {
  Tallies tallies(recording);
  for (const DeviceWork& work : recording.work) {
    if (partOf(work) == part) tallies.add(work.name, work.duration()).extra += work.record->bytes;
  }
  return tallies;
}

Table kernelTable(const Recording& recording) {
  const Tallies kernels = talliesOf(recording, Part::Kernel);
  return kernels.table("kernels", "Kernels", kernels.total());
}

Table copyTable(const Recording& recording) {
  const Tallies copies = talliesOf(recording, Part::Copy);
  return copies.table("copies", "Copies and fills", copies.total(),
                      {{"bytes", "Size", Format::Bytes}, kRate}, [](const Tally& tally) {
                        return Row{tally.extra, ratio(tally.extra, tally.total, kSecond)};
                      });
}

Table callTable(const Recording& recording, const Account& account) {
  Tallies calls(recording);
  for (const HostThread& thread : recording.threads) {
    for (const HostCall& call : thread.calls)
      calls.add(call.name, call.duration(), call.count).extra = account.waiting[call.name];
  }
  return calls.table("apiCalls", "API calls", calls.total(), {{"waiting", "Waiting", Format::Time}},
                     extraOf);
}

Table functionTable(const Recording& recording, const Account& account) {
  Tallies functions(recording);
  for (const std::vector<Charge>& charges : account.hostCode) {
    for (const Charge& charge : charges) functions.add(charge.name, charge.duration());
  }
  Table table{"hostFunctions",
              "Host functions, sampled",
              {kPercent, kTime, {"samples", "Samples", Format::Count}, kName}};
  for (const Tally& tally : functions.longestFirst()) {
    table.rows.push_back({percent(tally.total, functions.total()), tally.total,
                          account.samples[tally.name], recording.names[tally.name]});
  }
  return table;
}

Table rangeTable(const Recording& recording) {
  // For each thread and call: the time of all the work that the calls before it submitted.
  std::vector<std::vector<Time>> submitted;
  for (const HostThread& thread : recording.threads)
    submitted.emplace_back(thread.calls.size() + 1);
  for (const DeviceWork& work : recording.work) {
    if (work.thread != kNone && partOf(work) != Part::Ocelot)
      submitted[work.thread][work.call + 1] += work.duration();
  }
  Tallies ranges(recording);
  for (std::size_t i = 0; i < submitted.size(); ++i) {
    const HostThread& thread = recording.threads[i];
    std::partial_sum(submitted[i].begin(), submitted[i].end(), submitted[i].begin());
    const auto before = [&](Time time) {
      return submitted[i][std::ranges::lower_bound(thread.calls, time, {}, &HostCall::begin) -
                          thread.calls.begin()];
    };
    for (const Range& range : thread.ranges)
      ranges.add(range.name, range.duration()).extra += before(range.end) - before(range.begin);
  }
  return ranges.table("ranges", "NVTX ranges, with the device's time for what they submitted",
                      recording.wall, {{"device", "Device", Format::Time}}, extraOf);
}

}  // namespace

Table partsTable(const Recording& recording, const Account& account) {
  std::map<Part, Time> times;
  for (const Share& share : account.shares) times[share.part] += share.time;
  Table table{"parts", "Parts of the wall time", {kPercent, kTime, {"part", "Part"}}};
  for (const auto& [part, time] : times)
    table.rows.push_back({percent(time, recording.wall), time, std::string(nameOf(part))});
  return table;
}

std::vector<Table> summaryTables(const Recording& recording, const Account& account) {
  return {accountTable(recording, account),
          kernelTable(recording),
          copyTable(recording),
          callTable(recording, account),
          functionTable(recording, account),
          rangeTable(recording)};
}

Table gpuTraceTable(const Recording& recording) {
  const bool oneProcess = std::ranges::all_of(recording.work, [&](const DeviceWork& work) {
    return work.process == recording.work.front().process;
  });
  Table table{"gpuTrace",
              "Each launch and copy",
              {{"start", "Start", Format::Time},
               {"nanoseconds", "Duration", Format::Time},
               {"grid", "Grid"},
               {"block", "Block"},
               {"sharedBytes", "Shared", Format::Bytes},
               {"bytes", "Size", Format::Bytes},
               kRate,
               {"process", oneProcess ? "" : "Process", Format::Count},
               {"device", "Device", Format::Count},
               {"stream", "Stream", Format::Count},
               kName}};
  for (const DeviceWork& work : recording.work) {
    const Work& record = *work.record;
    if (record.type == Work::Type::Staging) continue;
    const bool isLaunch = record.type == Work::Type::Kernel, isCopy = partOf(work) == Part::Copy;
    const auto when = [](bool applies, Cell cell) { return applies ? std::move(cell) : Cell{}; };
    table.rows.push_back({work.begin, work.duration(), when(isLaunch, shapeText(record.grid)),
                          when(isLaunch, shapeText(record.block)), when(isLaunch, record.bytes),
                          when(isCopy, record.bytes),
                          when(isCopy, ratio(record.bytes, work.duration(), kSecond)),
                          static_cast<std::uint64_t>(work.process), std::uint64_t{record.device},
                          record.stream, recording.names[work.name]});
  }
  return table;
}

std::string shapeText(const std::array<std::uint32_t, 3>& shape) {
  return fmt::format("{}x{}x{}", shape[0], shape[1], shape[2]);
}

}  // namespace ocelot::profiler
