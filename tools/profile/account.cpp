#include "tools/profile/account.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace ocelot::profiler {
namespace {

using Charges = std::vector<Charge>;

// In order: the work that each call waited for, and the rest of the call.
Charges chargesOfCalls(const Recording& recording, const HostThread& thread, Account& account) {
  Charges charges;
  for (const HostCall& call : thread.calls) {
    const std::ptrdiff_t first = std::ssize(charges);
    Time rest = call.end;
    for (std::uint32_t i = call.awaited; i != kNone && recording.work[i].end > call.begin;
         i = recording.work[i].blocker) {
      const DeviceWork& work = recording.work[i];
      const Span waited{std::max(work.begin, call.begin), std::min(work.end, rest)};
      if (waited.begin >= waited.end) continue;
      if (waited.end < rest) charges.push_back({{waited.end, rest}, Part::Api, call.name});
      charges.push_back({waited, partOf(work), work.name});
      account.waiting[call.name] += waited.duration();
      rest = waited.begin;
    }
    if (call.begin < rest) charges.push_back({{call.begin, rest}, Part::Api, call.name});
    std::reverse(charges.begin() + first, charges.end());
  }
  return charges;
}

// A sample inside a call says nothing of the code around it, so a neighbour's name stands in.
std::vector<NameId> functionsOf(const HostThread& thread, const Charges& calls, Account& account) {
  std::vector<NameId> functions;
  for (const HostSample& sample : thread.samples) {
    const auto call = std::ranges::upper_bound(calls, sample.time, {}, &Charge::end);
    const bool isInCall = call != calls.end() && call->begin <= sample.time;
    functions.push_back(isInCall ? NameId{kUnsampledName} : sample.function);
    if (functions.back() >= kOcelotName) ++account.samples[functions.back()];
  }
  const auto fill = [](auto first, auto last) {
    for (NameId neighbour = kUnsampledName; first != last; ++first) {
      if (*first == kUnsampledName) *first = neighbour;
      if (*first > kOcelotName) neighbour = *first;
    }
  };
  fill(functions.rbegin(), functions.rend());
  fill(functions.begin(), functions.end());
  return functions;
}

// Between two samples, the CPU time that calls did not take goes to the time between the calls.
// A thread that has not slept gets all of that, even if it had to wait for a core.
Charges chargesOfHostCode(const HostThread& thread, const Charges& calls, Account& account) {
  const std::vector<NameId> functions = functionsOf(thread, calls, account);
  Charges charges;
  HostSample previous;
  for (std::size_t i = 0; i < functions.size(); previous = thread.samples[i++]) {
    const HostSample& sample = thread.samples[i];
    const auto [cpuTime, sleeps] = sample.usage;
    Time left = i != 0 && sleeps == previous.usage.sleeps
                    ? UINT64_MAX
                    : cpuTime - std::min(previous.usage.cpuTime, cpuTime);
    std::vector<Span> gaps{{previous.time, sample.time}};
    for (auto call = std::ranges::upper_bound(calls, previous.time, {}, &Charge::end);
         call != calls.end() && call->begin < sample.time; ++call) {
      const Span within{std::max(call->begin, previous.time), std::min(call->end, sample.time)};
      if (call->part == Part::Api || call->part == Part::Copy)
        left -= std::min(left, within.duration());
      gaps.back().end = within.begin;
      gaps.push_back({within.end, sample.time});
    }
    const std::ptrdiff_t first = std::ssize(charges);
    const Part part = functions[i] == kOcelotName ? Part::Ocelot : Part::Host;
    for (auto gap = gaps.rbegin(); gap != gaps.rend(); ++gap) {
      const Time taken = std::min(left, gap->duration());
      if (taken != 0) charges.push_back({{gap->end - taken, gap->end}, part, functions[i]});
      left -= taken;
    }
    std::reverse(charges.begin() + first, charges.end());
  }
  return charges;
}

// Each moment is divided evenly among the threads that are busy, or else among the work that runs.
class Division {
 public:
  enum Rank : std::uint8_t { kThreads, kWork };

  explicit Division(std::size_t names) : sums_(names * kPartNames.size()) {}

  void add(const Charge& charge, Rank rank) {
    const auto sum = static_cast<std::uint32_t>(charge.name * kPartNames.size() +
                                                static_cast<unsigned>(charge.part));
    changes_.push_back({charge.begin, sum, rank, 1});
    changes_.push_back({charge.end, sum, rank, -1});
  }

  std::vector<Share> shares(Time wall) && {
    divide();
    std::vector<Share> shares;
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      if (sums_[i] < 1) continue;
      const Time time = std::min(static_cast<Time>(sums_[i]), wall);
      wall -= time;
      shares.push_back({static_cast<Part>(i % kPartNames.size()),
                        static_cast<NameId>(i / kPartNames.size()), time});
    }
    if (wall != 0) shares.push_back({Part::Idle, kIdleName, wall});
    std::ranges::stable_sort(shares, std::greater(), &Share::time);
    return shares;
  }

 private:
  struct Change {
    Time time;
    std::uint32_t sum;
    Rank rank;
    std::int16_t step;
  };

  void divide() {
    std::ranges::stable_sort(changes_, {}, &Change::time);
    std::array<int, 2> active{};
    std::array<double, 2> earned{};  // By something of that rank that is there from the start.
    Time last = 0;
    for (const Change& change : changes_) {
      const Rank rank = active[kThreads] > 0 ? kThreads : kWork;
      if (active[rank] > 0) earned[rank] += static_cast<double>(change.time - last) / active[rank];
      last = change.time;
      active[change.rank] += change.step;
      sums_[change.sum] -= change.step * earned[change.rank];
    }
  }

  std::vector<Change> changes_;
  std::vector<double> sums_;  // By name and part.
};

}  // namespace

Part partOf(const DeviceWork& work) {
  switch (work.record->type) {
    case Work::Type::Kernel:
    case Work::Type::Library: return Part::Kernel;
    case Work::Type::Copy:
    case Work::Type::Fill: return Part::Copy;
    case Work::Type::Staging: return Part::Ocelot;
    default: return Part::Stream;
  }
}

Account makeAccount(const Recording& recording) {
  Account account;
  account.waiting.resize(recording.names.size());
  account.samples.resize(recording.names.size());
  Division division(recording.names.size());
  for (const HostThread& thread : recording.threads) {
    const Charges calls = chargesOfCalls(recording, thread, account);
    account.hostCode.push_back(chargesOfHostCode(thread, calls, account));
    for (const Charge& charge : calls) division.add(charge, Division::kThreads);
    for (const Charge& charge : account.hostCode.back()) division.add(charge, Division::kThreads);
  }
  for (const DeviceWork& work : recording.work)
    division.add({work, partOf(work), work.name}, Division::kWork);
  account.shares = std::move(division).shares(recording.wall);
  return account;
}

}  // namespace ocelot::profiler
