// Finds the cells that can ever be undefined, and with them the steps that matter.
#include <algorithm>
#include <utility>

#include "trace/init_checker/program.h"

namespace ocelot::trace::init {
namespace {

// The slow paths of the mathematical functions have a few hundred instructions.
constexpr std::size_t kLargestRegion = 512;
constexpr unsigned kMostJoinsTried = 24;

// The cells of a parameter that the step reads or writes.
template <class Visit>
void forEachParameterCell(const Step& step, Visit visit) {
  const std::size_t bytes =
      std::min<unsigned>(step.bits, 64) / 8 * (step.results.size() + step.sources.size());
  for (std::size_t i = step.offset / 8; i < (step.offset + bytes + 7) / 8; ++i)
    visit(static_cast<Cell>(step.parameter + i));
}

template <class Visit>
void forEachRead(const Step& step, Visit visit) {
  for (const Source& source : step.sources) visit(source.cell);
  for (const Cell cell : step.addresses) visit(cell);
  visit(step.guard.cell);
  if (step.rule == Rule::LoadParameter) forEachParameterCell(step, visit);
}

template <class Visit>
void forEachWritten(const Step& step, Visit visit) {
  for (const Cell cell : step.results) visit(cell);
  for (const Parcel& parcel : step.returned) std::ranges::for_each(parcel, visit);
  if (step.rule == Rule::StoreParameter) forEachParameterCell(step, visit);
}

// Unoptimised code reaches its variables through a generic pointer, which nvcc calls %SP.
bool storesInFrame(const ListedInstruction& store) {
  const std::vector<ListedOperand>& address = store.operands[0].elements;
  return store.has("local") || (!address.empty() && address[0].name == "%SP");
}

// A branch whose ways meet again, and do nothing until then but compute, is a choice between values
// as `selp` is. The compiler makes these of `?:`, `&&` and the special cases of `sinf`.
class JoinFinder {
 public:
  explicit JoinFinder(Program& program)
      : program_(program), visited_(program.steps.size()), cameFrom_(program.steps.size()) {}

  void examine(std::uint32_t branch) {
    // Any join lies on every way out, so it is enough to look along the shortest.
    std::vector<std::uint32_t> candidates;
    for (std::uint32_t at = explore(branch, kNowhere); at != branch && at != kNowhere;
         at = cameFrom_[at]) {
      if (instruction(at).runBegin == at && at != 0) candidates.push_back(at);
    }
    for (unsigned tried = 0; tried < kMostJoinsTried && !candidates.empty();
         ++tried, candidates.pop_back()) {
      if (explore(branch, candidates.back()) == kNowhere)
        return record(program_.steps[branch], candidates.back());
    }
  }

 private:
  static constexpr std::uint32_t kNowhere = ~std::uint32_t{0};

  const ListedInstruction& instruction(std::uint32_t index) const {
    return program_.listing.instructions[index];
  }
  bool isBranch(std::uint32_t index) const { return program_.steps[index].rule == Rule::Branch; }
  bool isJump(std::uint32_t index) const { return isBranch(index) && !instruction(index).guard; }
  std::uint32_t targetOf(std::uint32_t index) const {
    const ListedOperand& target = instruction(index).operands.at(0);
    return target.kind == ListedOperand::Kind::Label ? target.index : index + 1;
  }
  bool onlyComputes(std::uint32_t index) const {
    const Rule rule = program_.steps[index].rule;
    if (rule == Rule::Store) return storesInFrame(instruction(index));
    // Loads that poll wait for another thread.
    if (rule == Rule::Load) {
      const ListedInstruction& load = instruction(index);
      return !load.has("volatile") && !load.has("acquire") && !load.has("relaxed");
    }
    if (rule == Rule::OtherAccess) return instruction(index).opcode == "ld";
    return rule <= Rule::StoreParameter || rule == Rule::Branch;
  }

  // Collects what lies between the two. Gives the nearest instruction that rules out the join.
  std::uint32_t explore(std::uint32_t branch, std::uint32_t join) {
    visited_[branch] = ++visit_;
    region_ = {branch};
    for (std::size_t i = 0; i < region_.size(); ++i) {
      const std::uint32_t at = region_[i];
      if (i == kLargestRegion || !onlyComputes(at)) return at;
      const auto reach = [&](std::uint32_t next) {
        if (next == join || std::exchange(visited_[next], visit_) == visit_) return;
        cameFrom_[next] = at;
        region_.push_back(next);
      };
      if (isBranch(at)) reach(targetOf(at));
      if (!isJump(at)) reach(at + 1);
    }
    return kNowhere;
  }

  void record(Step& branch, std::uint32_t join) {
    std::vector<Cell> written;
    for (const std::uint32_t at : region_) {
      if (!isBranch(at)) forEachWritten(program_.steps[at], [&](Cell c) { written.push_back(c); });
    }
    std::ranges::sort(written);
    written.erase(std::unique(written.begin(), written.end()), written.end());
    branch.results = std::move(written);
    branch.join = join;
  }

  Program& program_;
  std::vector<std::uint32_t> visited_, cameFrom_, region_;
  std::uint32_t visit_ = 0;
};

class Pruner {
 public:
  explicit Pruner(Program& program)
      : program_(program),
        joins_(program),
        readers_(program.cellBits.size()),
        exposed_(program.cellBits.size()),
        reached_(program.steps.size()) {}

  void run() {
    for (std::uint32_t i = 0; i < program_.steps.size(); ++i) {
      forEachRead(program_.steps[i], [&](Cell cell) {
        if (cell != kNoCell) readers_[cell].push_back(i);
      });
    }
    for (const Parcel& parcel : program_.parameters) {
      for (const Cell cell : parcel) expose(cell);
    }
    for (std::uint32_t i = 0; i < program_.steps.size(); ++i) {
      if (alwaysMatters(i)) reach(i);
    }
    while (!work_.empty()) {
      const Cell cell = work_.back();
      work_.pop_back();
      for (const std::uint32_t reader : readers_[cell]) reach(reader);
    }
    skipTheRest();
    markProbes();
  }

 private:
  bool alwaysMatters(std::uint32_t index) const {
    const Rule rule = program_.steps[index].rule;
    const std::string_view opcode = program_.listing.instructions[index].opcode;
    return accessesMemory(rule) || rule == Rule::Shuffle || rule >= Rule::Call ||
           opcode == "trap" || opcode == "tex";
  }

  void expose(Cell cell) {
    if (cell == kNoCell || exposed_[cell]) return;
    exposed_[cell] = true;
    work_.push_back(cell);
  }

  void reach(std::uint32_t index) {
    if (reached_[index]) return;
    reached_[index] = true;
    const Step& step = program_.steps[index];
    if (step.rule == Rule::Branch) joins_.examine(index);
    if (step.rule != Rule::OtherAccess) forEachWritten(step, [this](Cell cell) { expose(cell); });
  }

  // What overwrites a cell that can be undefined still has to make it defined.
  void skipTheRest() {
    for (std::uint32_t i = 0; i < program_.steps.size(); ++i) {
      Step& step = program_.steps[i];
      if (reached_[i]) continue;
      bool overwrites = false;
      forEachWritten(step, [&](Cell cell) { overwrites |= cell != kNoCell && exposed_[cell]; });
      if (!overwrites) {
        step = {};
      } else if (step.rule != Rule::StoreParameter) {
        step.rule = Rule::Define;
        step.sources.clear();
        step.probed.clear();
        if (step.guard.cell == kNoCell) continue;
        step.guard.view = 0;
        step.probed = {step.guard.cell};
      }
    }
  }

  void markProbes() {
    // Here lanes have something to pick up, even if the run itself is skipped.
    std::vector<bool> resumes(program_.steps.size() + 1);
    for (std::uint32_t i = 0; i < program_.steps.size(); ++i) {
      const Step& step = program_.steps[i];
      if (step.join != 0) resumes[step.join] = true;
      if (step.rule == Rule::Call) resumes[i + 1] = true;
    }
    std::uint32_t openedUntil = 0;
    for (std::uint32_t i = 0; i < program_.steps.size(); ++i) {
      Step& step = program_.steps[i];
      step.isEager = !step.probed.empty() || isCollective(step.rule) || step.rule >= Rule::Call;
      step.opensRun = i >= openedUntil && (step.rule != Rule::Skip || resumes[i]);
      if (step.opensRun) openedUntil = program_.listing.instructions[i].runEnd;
    }
  }

  Program& program_;
  JoinFinder joins_;
  std::vector<std::vector<std::uint32_t>> readers_;
  std::vector<bool> exposed_, reached_;
  std::vector<Cell> work_;
};

}  // namespace

void prune(Program& program) { Pruner(program).run(); }

}  // namespace ocelot::trace::init
