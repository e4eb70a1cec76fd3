#include "trace/memory_checker/device_pointers.h"

#include <fmt/core.h>
#include <pthread.h>

#include <array>
#include <csignal>

#include "ocelot/trace/finding.h"
#include "trace/locations/addresses.h"
#include "trace/locations/finding_places.h"
#include "trace/locations/interrupted_stack.h"

namespace ocelot::trace {
namespace {

constexpr const char* kDevicePointer = "device-pointer";

GeneratorServices* theServices = nullptr;
struct sigaction previous;

struct Fault {
  Address address;
  bool writes;
  std::array<void*, 32> frames;
  int depth;
};

void* report(void* argument) {
  const Fault& fault = *static_cast<const Fault*>(argument);
  const AddressExplainer addresses(*theServices);
  const Target target = findTarget(theServices->memory(), fault.address);
  const AllocationKind kind = target.allocation ? target.allocation->kind : AllocationKind::Device;
  // Someone has protected memory that the host may use.
  if (kind == AllocationKind::Pinned || kind == AllocationKind::Managed) return nullptr;
  std::string object = fmt::format("device memory at {:#x}", fault.address);
  if (target.allocation) {
    object = fmt::format("device memory {} {}", target.isInside() ? "in" : "near",
                         addresses.describe(*target.allocation));
  }
  const HostStack stack(fault.frames.begin(), fault.frames.begin() + fault.depth);
  Finding finding = findingInHost(kDevicePointer, theServices->locate(stack), "access");
  finding.kind = kDevicePointer;
  finding.message = fmt::format("the host {} {}", fault.writes ? "writes to" : "reads", object);
  addresses.addHistory(finding, target);
  finding.notes.emplace_back(
      "only kernels can dereference it: use cudaMemcpy, or allocate with cudaMallocManaged");
  addHostLineHint(finding);
  theServices->findings().report(std::move(finding));
  return nullptr;
}

void passOn(int signal, siginfo_t* info, void* context) {
  const bool wasSent = info->si_code <= 0;
  if (previous.sa_handler == SIG_IGN && wasSent) return;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    // A fault happens again.
    sigaction(signal, &previous, nullptr);
    if (wasSent) raise(signal);
    return;
  }
  const struct sigaction action = previous;
  if ((previous.sa_flags & SA_RESETHAND) != 0) previous.sa_handler = SIG_DFL;
  if ((action.sa_flags & SA_SIGINFO) != 0) return action.sa_sigaction(signal, info, context);
  action.sa_handler(signal);
}

void onFault(int signal, siginfo_t* info, void* context) {
  const auto address = reinterpret_cast<Address>(info->si_addr);
  if (info->si_code == SEGV_ACCERR && theServices->memory().isDeviceAddress(address)) {
    const ucontext_t& interrupted = *static_cast<const ucontext_t*>(context);
    Fault fault{address, faultedOnWrite(interrupted)};
    fault.depth = interruptedStack(interrupted, fault.frames);
    // This stack may be the application's small one for signals.
    if (pthread_t thread{}; pthread_create(&thread, nullptr, report, &fault) == 0) {
      pthread_join(thread, nullptr);
    }
  }
  passOn(signal, info, context);
}

}  // namespace

void reportDevicePointers(std::shared_ptr<GeneratorServices> services) {
  static auto& kept = *new std::shared_ptr<GeneratorServices>;
  kept = std::move(services);
  theServices = kept.get();
  sigaction(SIGSEGV, nullptr, &previous);
  struct sigaction action = previous;
  action.sa_sigaction = onFault;
  action.sa_flags = (previous.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART)) | SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace ocelot::trace
