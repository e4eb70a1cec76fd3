#include "trace/stream_checker/host_watch.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <span>
#include <utility>

#include "trace/locations/interrupted_stack.h"
#include "trace/stream_checker/interception.h"

namespace ocelot::trace::host_watch {
namespace {

// The budget counts faults, or as much time. A program that has spent it is watched now and then.
constexpr std::int64_t kFullBudget = 60000, kIncome = 2, kCostOfStarting = 16;
constexpr std::int64_t kFewestFaults = 64, kShareOfBudget = 8;
constexpr std::uint64_t kBytesForOneFault = std::uint64_t{1} << 20;
constexpr unsigned kMostStepsInPage = 1100;  // A sweep over its words. Then it stays open.
constexpr unsigned kRepeatsOfPolling = 64;

constexpr greg_t kTrapFlag = 0x100;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr int kUserDispatch = 2;  // The si_code of its SIGSYS.
constexpr greg_t kSyscallInstructionBytes = 2;

// A signal handler can make these for the thread. Any other ends the watch, and is made again.
constexpr long kPlainCalls[] = {
    SYS_read,   SYS_write,         SYS_pread64, SYS_pwrite64,  SYS_readv,           SYS_writev,
    SYS_openat, SYS_close,         SYS_lseek,   SYS_ioctl,     SYS_fstat,           SYS_newfstatat,
    SYS_brk,    SYS_munmap,        SYS_mmap,    SYS_nanosleep, SYS_clock_nanosleep, SYS_sched_yield,
    SYS_futex,  SYS_clock_gettime, SYS_getpid,  SYS_gettid,    SYS_getrandom,       SYS_getrusage};

// Handlers may interrupt malloc, so all that they note has its room already.
struct Log {
  struct Origin {
    greg_t instruction, stackPointer, topOfStack;
    bool writes;
    std::array<void*, 24> frames;
    int depth;
  };
  struct Sample {
    unsigned origin;
    Range range;
  };

  std::array<Origin, 64> origins;
  std::array<Sample, kFullBudget / kShareOfBudget> samples;
  unsigned originCount, sampleCount, repeats;
  bool polled;
};

struct State {
  std::atomic_flag locked;
  std::atomic<bool> inUse;  // There is something for stop() to do.
  std::atomic<int> suspensions;

  bool protecting;
  Range range;
  std::int64_t spent, costOfProtecting, faultsLeft, stepsLeft;
  std::uint64_t stops;

  Range stepping;  // What is open for one instruction.
  sigset_t maskBeforeStep;
  std::array<std::uint16_t, 256> stepsInPage;
  Log log;
} state;

class Lock {
 public:
  Lock() {
    while (state.locked.test_and_set(std::memory_order_acquire)) sched_yield();
  }
  Lock(const Lock&) = delete;
  ~Lock() { state.locked.clear(std::memory_order_release); }

 private:
  const interception::QuietScope quiet_;
};

bool protect(Range range, int protection) {
  return mprotect(reinterpret_cast<void*>(range.begin), range.end - range.begin, protection) == 0;
}

void open() {
  if (std::exchange(state.protecting, false)) protect(state.range, kReadWrite);
}

// Another thread leaves the handlers, for whose sake a signal may be on its way.
void takeDown() {
  open();
  if (interception::isThisThread()) interception::end();
}

void note(const ucontext_t& context, Range range, bool writes) {
  Log& log = state.log;
  const greg_t instruction = context.uc_mcontext.gregs[REG_RIP];
  const greg_t stackPointer = context.uc_mcontext.gregs[REG_RSP];
  const greg_t top = *reinterpret_cast<const greg_t*>(stackPointer);
  const std::span known(log.origins.data(), log.originCount);
  const auto found = std::ranges::find_if(known, [&](const Log::Origin& origin) {
    // A function with no frame, such as memcpy, has its caller on top of the stack.
    const bool isLeaf = origin.frames[1] == reinterpret_cast<void*>(origin.topOfStack);
    return origin.instruction == instruction && origin.stackPointer == stackPointer &&
           origin.writes == writes && (!isLeaf || origin.topOfStack == top);
  });
  const auto index = static_cast<unsigned>(found - known.begin());
  if (index == log.origins.size() || log.sampleCount == log.samples.size()) return;
  if (index == log.originCount) {
    Log::Origin& origin = log.origins[log.originCount++] = {instruction, stackPointer, top, writes};
    origin.depth = interruptedStack(context, origin.frames);
  }
  const Log::Sample* const last =
      log.sampleCount != 0 ? &log.samples[log.sampleCount - 1] : nullptr;
  if (last != nullptr && last->origin == index && last->range.begin == range.begin) {
    log.polled = log.polled || (!writes && ++log.repeats == kRepeatsOfPolling);
    return;
  }
  log.repeats = 0;
  log.samples[log.sampleCount++] = {index, range};
}

bool isWatched(Address address) {
  return address >= state.range.begin && address < state.range.end;
}

// No other signal may come between, for its handler could end the watch.
void step(ucontext_t& context, Range page) {
  if (state.stepping.end == 0) {
    state.stepping = page;
    state.maskBeforeStep = context.uc_sigmask;
    interception::blockOtherSignals(context.uc_sigmask);
    context.uc_mcontext.gregs[REG_EFL] |= kTrapFlag;
  }
  state.stepping = {std::min(state.stepping.begin, page.begin),
                    std::max(state.stepping.end, page.end)};
}

void endStep(ucontext_t& context) {
  if (std::exchange(state.stepping, {}).end == 0) return;
  context.uc_mcontext.gregs[REG_EFL] &= ~kTrapFlag;
  interception::copyMask(context.uc_sigmask, state.maskBeforeStep);
}

void abandon(ucontext_t& context) {
  if (interception::isThisThread()) endStep(context);
  takeDown();
}

// With the application's handlers back, a fault happens again; any other signal is sent again.
void passOn(int signal, const siginfo_t& info, ucontext_t& context) {
  abandon(context);
  interception::end();
  if (signal != SIGSEGV || info.si_code <= 0) {
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, &info);
  }
}

void onFault(Address address, ucontext_t& context) {
  if (!interception::isThisThread() || !state.protecting) return abandon(context);
  note(context, {address, address + 1}, faultedOnWrite(context));
  ++state.spent;
  const Address number = address / kPageBytes;
  const Range page{number * kPageBytes, (number + 1) * kPageBytes};
  if (--state.faultsLeft <= 0 || state.log.polled || !protect(page, kReadWrite)) {
    return abandon(context);
  }
  std::uint16_t& steps = state.stepsInPage[number % state.stepsInPage.size()];
  if (state.stepsLeft > 0 && steps < kMostStepsInPage) {
    ++steps;
    --state.stepsLeft;
    step(context, page);
  }
}

void onStep(ucontext_t& context) {
  if (state.protecting && !protect(state.stepping, PROT_NONE)) return abandon(context);
  endStep(context);
}

void onSignal(int signal, siginfo_t* info, void* context);

void setUp(const sigset_t& mask) {
  state.spent += kCostOfStarting + state.costOfProtecting;
  state.inUse = true;  // Before the next line looks, so that suspend() and stop() cannot miss it.
  if (state.suspensions != 0 || !interception::begin(onSignal, mask, state.spent)) return;
  state.protecting = true;
  if (!protect(state.range, PROT_NONE)) takeDown();
}

void noteBuffer(const ucontext_t& context, long call, long bytes) {
  const auto buffer = static_cast<Address>(context.uc_mcontext.gregs[REG_RSI]);
  const bool fills = call == SYS_read || call == SYS_pread64;
  if (bytes > 0 && isWatched(buffer) && (fills || call == SYS_write || call == SYS_pwrite64)) {
    note(context, {buffer, buffer + bytes}, fills);
  }
}

void onSystemCall(long call, ucontext_t& context) {
  greg_t* const registers = context.uc_mcontext.gregs;
  std::uint64_t stops = 0;
  {
    const Lock lock;
    const bool goesOn = state.protecting && std::ranges::count(kPlainCalls, call) != 0;
    takeDown();
    if (!goesOn) {
      registers[REG_RIP] -= kSyscallInstructionBytes;
      registers[REG_RAX] = call;
      return;
    }
    stops = state.stops;
  }
  interception::setMask(context.uc_sigmask);
  const long result = syscall(call, registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                              registers[REG_R10], registers[REG_R8], registers[REG_R9]);
  registers[REG_RAX] = result == -1 ? -errno : result;
  const Lock lock;
  if (state.stops != stops) return;
  noteBuffer(context, call, result);
  state.faultsLeft -= kCostOfStarting + state.costOfProtecting;
  if (state.faultsLeft > 0) setUp(context.uc_sigmask);
}

void onSignal(int signal, siginfo_t* info, void* context) {
  const int error = errno;
  ucontext_t& interrupted = *static_cast<ucontext_t*>(context);
  if (signal == SIGSYS && info->si_code == kUserDispatch) {
    onSystemCall(info->si_syscall, interrupted);
  } else {
    const Lock lock;
    const auto address = reinterpret_cast<Address>(info->si_addr);
    if (signal == SIGSEGV && info->si_code == SEGV_ACCERR && isWatched(address)) {
      onFault(address, interrupted);
    } else if (signal == SIGTRAP && interception::isThisThread() && state.stepping.end != 0) {
      onStep(interrupted);
    } else {
      passOn(signal, *info, interrupted);
    }
  }
  errno = error;
}

Result resultOf(const Log& log) {
  Result result{.polled = log.polled};
  for (const Log::Origin& origin : std::span(log.origins.data(), log.originCount)) {
    result.accesses.push_back(
        {{origin.frames.begin(), origin.frames.begin() + origin.depth}, origin.writes});
  }
  for (const auto& [origin, range] : std::span(log.samples.data(), log.sampleCount)) {
    result.accesses[origin].ranges.push_back(range);
  }
  return result;
}

}  // namespace

void start(Range range, std::uint64_t usedBytes) {
  static std::atomic<std::int64_t> earned = 0;
  earned += kIncome;
  const auto costOfProtecting = static_cast<std::int64_t>(usedBytes / kBytesForOneFault);
  static std::atomic<std::int64_t> affordableAt = 0;
  if (earned < affordableAt || !interception::isPossible()) return;

  const int error = errno;
  const sigset_t mask = interception::presentMask();
  const Lock lock;
  if (state.protecting) return;
  state.spent = std::max<std::int64_t>(state.spent, earned);
  const std::int64_t budget = kFullBudget + earned - state.spent;
  state.faultsLeft = std::max(kFewestFaults, budget / kShareOfBudget);
  state.stepsLeft = state.faultsLeft / 2;
  state.range = range;
  state.costOfProtecting = costOfProtecting;
  state.stepsInPage = {};
  setUp(mask);
  affordableAt = state.spent - kFullBudget;
  errno = error;
}

Result stop() {
  if (!state.inUse) return {};
  const int error = errno;
  const Lock lock;
  takeDown();
  ++state.stops;
  state.inUse = interception::isActive();
  Log& log = state.log;
  Result result = resultOf(log);
  log.originCount = log.sampleCount = log.repeats = 0;
  log.polled = false;
  errno = error;
  return result;
}

void suspend() { ++state.suspensions; }

void resume() { --state.suspensions; }

}  // namespace ocelot::trace::host_watch
