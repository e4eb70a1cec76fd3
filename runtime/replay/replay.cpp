#include "runtime/replay/replay.h"

#include <fmt/core.h>

#include "runtime/errors.h"
#include "runtime/machine.h"
#include "runtime/recording/watched_run.h"
#include "runtime/replay/stage.h"
#include "support/process_findings.h"
#include "support/text.h"
#include "trace/checkpoint/comparison.h"

namespace ocelot::runtime {
namespace {

using checkpoint::CheckpointFile;
using checkpoint::ReplayOptions;
using checkpoint::Verdict;

std::string endingOf(const std::string& failure) {
  return failure.empty() ? "succeeded" : "failed with " + printable(failure);
}

const std::byte* bytesOf(const checkpoint::Buffer& buffer) {
  const auto live = machine().memory.find(buffer.address);
  if (!live || live->address != buffer.address || live->size != buffer.size) return nullptr;
  return machine().memory.resolve(buffer.address, buffer.size);
}

// What a failed launch leaves in memory is not defined, so it only has to fail in the same way.
void runAndCompare(const CheckpointFile& file, const ReplayOptions& options, Verdict& verdict) {
  const LaunchOutcome& recorded = file.checkpoint().outcome;
  const Stage stage(file, options);
  verdict.substituted = stage.substituted();
  checkpoint::Comparison comparison(file, options);
  WatchedRun run(stage.launch(), &comparison, recorded.heapCalls);
  StickyError error;
  const executive::LaunchResult result = run.run(error);
  run.finishMemory();
  verdict.nanoseconds.push_back(run.outcome.nanoseconds);
  verdict.output = machine().device(0).takeOutput();
  if (run.outcome.failure != recorded.failure) {
    verdict.reasons = {fmt::format("it {}, but the original launch {}",
                                   endingOf(run.outcome.failure), endingOf(recorded.failure))};
    if (!result.message.empty()) verdict.reasons.push_back("  " + result.message);
  } else if (recorded.failure.empty()) {
    verdict.reasons = comparison.differences(bytesOf);
  } else {
    verdict.failedAsRecorded = true;
  }
}

std::uint64_t timeOnce(const CheckpointFile& file, const ReplayOptions& options) {
  const Stage stage(file, options);
  WatchedRun run(stage.launch(), nullptr, file.checkpoint().outcome.heapCalls);
  StickyError error;
  run.run(error);
  machine().device(0).takeOutput();
  return run.outcome.nanoseconds;
}

}  // namespace

void replay(const CheckpointFile& file, const ReplayOptions& options, Verdict& verdict) {
  const std::uint64_t earlierFindings = findingsReported();
  try {
    Machine::start();
    runAndCompare(file, options, verdict);
    verdict.findings = findingsReported() - earlierFindings;
    for (unsigned run = 0; run < options.repeat && verdict.reasons.empty(); ++run) {
      verdict.nanoseconds.push_back(timeOnce(file, options));
    }
  } catch (const checkpoint::Unreadable& error) {
    verdict.status = Verdict::Status::Unreadable;
    verdict.reasons = {error.what()};
    return;
  } catch (const ApiError& error) {
    verdict.reasons = {fmt::format("the device refuses it: {}", describeError(error.status).text)};
  } catch (const std::exception& error) {
    verdict.reasons = {error.what()};
  }
  if (!verdict.reasons.empty()) verdict.status = Verdict::Status::Failed;
}

}  // namespace ocelot::runtime
