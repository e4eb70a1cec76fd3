// Samples each thread of the process at every tick of its own CPU time, so never while it sleeps.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "trace/profiler/log.h"

// The bytes that unwinders and debuggers know as the end of a signal handler.
extern "C" [[gnu::visibility("hidden")]] void ocelotReturnFromSignal();
asm(R"(
  .pushsection .text
  nop
ocelotReturnFromSignal:
  movq $15, %rax
  syscall
  .popsection
)");

namespace ocelot::profiler {
namespace {

// glibc keeps this signal for pthread_cancel, so a program cannot handle, block or wait for it. The
// first pthread_cancel installs glibc's handler, which ignores timers: that only ends the sampling.
constexpr int kSignal = __SIGRTMIN;
constexpr long kPeriod = 1'000'000;  // The kernel rounds it up to its tick.

struct ThreadState {
  LogWriter log;
  int timer = -1;
};
[[gnu::tls_model("initial-exec")]] thread_local ThreadState thisThread;

char program[PATH_MAX];
pthread_key_t threadEnd;
bool isSampling = false;

Usage usage() {
  timespec time{};
  rusage resources{};
  syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  syscall(SYS_getrusage, RUSAGE_THREAD, &resources);
  return {time.tv_sec * Time{1'000'000'000} + time.tv_nsec,
          static_cast<std::uint64_t>(resources.ru_nvcsw)};
}

bool isOcelotsThread() {
  char name[16] = {};
  syscall(SYS_prctl, PR_GET_NAME, name);
  return std::string_view(name).starts_with("ocelot-");
}

void startTimer() {
  sigevent event{.sigev_signo = kSignal, .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  const itimerspec periodic{{0, kPeriod}, {0, kPeriod}};
  if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thisThread.timer) == 0)
    syscall(SYS_timer_settime, thisThread.timer, 0, &periodic, nullptr);
}

void stopTimer() {
  const int timer = thisThread.timer;
  thisThread.timer = -1;
  if (timer >= 0) syscall(SYS_timer_delete, timer);
}

struct Place {
  std::uintptr_t address;
  const link_map* object = nullptr;

  explicit Place(std::uintptr_t address) : address(address) {
    dl_find_object found;
    if (_dl_find_object(reinterpret_cast<void*>(address), &found) == 0)
      object = found.dlfo_link_map;
  }

  // Their time is their caller's. Other code is never unwound, since its tables may be wrong.
  bool isInSystemLibrary() const {
    constexpr std::string_view kNames[] = {"libc.so", "libm.so", "libstdc++.so", "ld-linux",
                                           "linux-vdso"};
    if (object == nullptr) return false;
    std::string_view name = object->l_name;
    name.remove_prefix(name.rfind('/') + 1);
    return std::ranges::any_of(kNames, [&](auto prefix) { return name.starts_with(prefix); });
  }
};

// The stubs through which an object calls others have no names, so they count as their caller.
Place placeOf(const mcontext_t& registers) {
  constexpr std::string_view kPrefixes[] = {"\xF3\x0F\x1E\xFA", "\xF2"};  // endbr64, bnd
  const Place place(registers.gregs[REG_RIP]);
  if (place.object == nullptr) return place;
  const auto* code = reinterpret_cast<const char*>(place.address);
  const auto skip = [&](std::string_view bytes) {
    const bool found = std::equal(bytes.begin(), bytes.end(), code, std::equal_to());
    code += found ? bytes.size() : 0;
    return found;
  };
  for (const std::string_view prefix : kPrefixes) skip(prefix);
  const bool isInStub = !place.isInSystemLibrary() && skip("\xFF\x25");  // jmp *offset(%rip)
  return isInStub ? Place(*reinterpret_cast<std::uintptr_t*>(registers.gregs[REG_RSP]) - 1) : place;
}

Place placeOutsideSystem(const Place& interrupted) {
  struct Search {
    Place place;
    bool started = false;
    int framesLeft = 64;
  } search{interrupted};
  const auto visit = [](_Unwind_Context* frame, void* state) {
    Search& search = *static_cast<Search*>(state);
    const std::uintptr_t address = _Unwind_GetIP(frame);
    if (--search.framesLeft == 0) return _URC_END_OF_STACK;
    if (!search.started) {
      search.started = address == search.place.address;
      return _URC_NO_REASON;
    }
    const Place call(address - 1);
    if (call.isInSystemLibrary()) return _URC_NO_REASON;
    if (call.object != nullptr) search.place = call;
    return _URC_END_OF_STACK;
  };
  if (interrupted.isInSystemLibrary()) _Unwind_Backtrace(visit, &search);
  return search.place;
}

void takeSample(int, siginfo_t*, void* context) {
  const int error = errno;
  if (isOcelotsThread()) stopTimer();
  if (thisThread.timer >= 0) {
    const Place place = placeOutsideSystem(placeOf(static_cast<ucontext_t*>(context)->uc_mcontext));
    const link_map* const object = place.object;
    LogWriter& log = thisThread.log;
    log.add(Sample{.time = now(),
                   .usage = usage(),
                   .address = object ? place.address - object->l_addr : 0,
                   .object = log.text(!object           ? ""
                                      : *object->l_name ? object->l_name
                                                        : program)});
  }
  errno = error;
}

// glibc's sigaction refuses the signal.
bool installHandler() {
  constexpr unsigned long kHasRestorer = 0x04000000;
  const struct {
    void (*handler)(int, siginfo_t*, void*);
    unsigned long flags;
    void (*restorer)();
    std::uint64_t blocked;
  } action{takeSample, SA_SIGINFO | SA_RESTART | SA_ONSTACK | kHasRestorer, ocelotReturnFromSignal,
           ~std::uint64_t{0}};
  return syscall(SYS_rt_sigaction, kSignal, &action, nullptr, sizeof action.blocked) == 0;
}

void endThread(bool endsProcess) {
  stopTimer();
  if (isOcelotsThread() && !endsProcess) return;
  thisThread.log.add(Sample{.time = now(), .usage = usage(), .endsProcess = endsProcess});
}

void beginProcess() {
  const int error = errno;
  thisThread = {};
  char folder[PATH_MAX];
  LogWriter& log = thisThread.log;
  log.add(Start{.time = now(),
                .usage = usage(),
                .program = log.text(program),
                .folder = log.text(getcwd(folder, sizeof folder) ? folder : ""),
                .parent = getppid()});
  if (isSampling) startTimer();
  errno = error;
}

[[gnu::constructor]] void begin() {
  if (processLog() == nullptr || readlink("/proc/self/exe", program, sizeof program - 1) < 0)
    return;
  isSampling = processLog()->samples &&
               pthread_key_create(&threadEnd, [](void*) { endThread(false); }) == 0 &&
               installHandler();
  pthread_atfork(nullptr, nullptr, beginProcess);
  beginProcess();
}

[[gnu::destructor]] void end() {
  if (processLog() != nullptr) endThread(true);
}

struct Routine {
  void* (*function)(void*);
  void* argument;
};

void* runSampled(void* given) {
  const Routine routine = *static_cast<Routine*>(given);
  std::free(given);
  pthread_setspecific(threadEnd, &threadEnd);
  startTimer();
  return routine.function(routine.argument);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
extern "C" [[gnu::visibility("default")]] int pthread_create(pthread_t* thread,
                                                             const pthread_attr_t* attributes,
                                                             void* (*function)(void*),
                                                             void* argument) noexcept {
  using Create = int (*)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
  static std::atomic<Create> next = nullptr;
  if (!next) next = reinterpret_cast<Create>(dlsym(RTLD_NEXT, __func__));
  auto* const routine = isSampling ? static_cast<Routine*>(std::malloc(sizeof(Routine))) : nullptr;
  if (routine == nullptr) return next.load()(thread, attributes, function, argument);
  *routine = {function, argument};
  const int error = next.load()(thread, attributes, runSampled, routine);
  if (error != 0) std::free(routine);
  return error;
}

}  // namespace ocelot::profiler
