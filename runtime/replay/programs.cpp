#include "runtime/replay/programs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "runtime/machine.h"
#include "support/text.h"

namespace ocelot::runtime {
namespace {

using checkpoint::Checkpoint;
using checkpoint::CheckpointFile;

constexpr std::size_t kMostPrograms = 32;

struct Program {
  std::shared_ptr<executive::Module> code;
  std::map<Address, std::uint64_t> variables;  // Their sizes.
  std::uint64_t revision = 0;                  // At which they were listed.

  void listVariables() {
    if (std::exchange(revision, code->revision()) == code->revision()) return;
    for (const ProgramSymbol& symbol : code->symbols()) {
      if (symbol.size != 0) variables[symbol.address] = symbol.size;
    }
  }
};

// The run, the texts and the symbols, then the text that is replaced and its replacement.
using Key = std::tuple<checkpoint::Hash, checkpoint::Blob, checkpoint::Blob, std::uint32_t,
                       const ProgramText*>;

std::map<Key, Program>& loaded() {
  static auto& programs = *new std::map<Key, Program>;
  return programs;
}

using TextsByKernel = std::map<std::string, const ProgramText*>;

TextsByKernel indexOf(const std::vector<ProgramText>& texts) {
  TextsByKernel byKernel;
  for (const ProgramText& text : texts) {
    const ptx::Module unit(text.ptx, text.name);
    for (const ptx::Function& function : unit.functions()) {
      if (function.isKernel && function.hasBody) byKernel.emplace(function.name, &text);
    }
  }
  return byKernel;
}

const ProgramText* substituteFor(const std::string& kernel,
                                 const std::vector<ProgramText>& substitutes) {
  static const auto& byKernel = *new TextsByKernel(indexOf(substitutes));
  const auto found = byKernel.find(kernel);
  return found != byKernel.end() ? found->second : nullptr;
}

// Whether the checkpoint has other plans for the addresses of some variable of the program.
bool collides(const Program& program, const Checkpoint& checkpoint, bool isItsOwn) {
  const auto overlaps = [&](Address address, std::uint64_t size, bool mayBeVariable) {
    auto last = program.variables.lower_bound(address + size);
    if (last == program.variables.begin() || (--last)->first + last->second <= address)
      return false;
    return !(mayBeVariable && last->first == address && last->second == size);
  };
  return std::ranges::any_of(checkpoint.buffers,
                             [&](const checkpoint::Buffer& buffer) {
                               return overlaps(buffer.address, buffer.size,
                                               isItsOwn && !buffer.name.empty());
                             }) ||
         std::ranges::any_of(checkpoint.outcome.heapCalls, [&](const HeapCall& call) {
           return overlaps(call.address, std::max<std::uint64_t>(call.size, 1), false);
         });
}

// What the replay allocates for itself must not take an address that the checkpoint needs.
void keepClearOf(const Checkpoint& checkpoint, const std::vector<ProgramSymbol>& symbols) {
  std::vector<Address> ends;
  for (const auto& buffer : checkpoint.buffers) ends.push_back(buffer.address + buffer.size);
  for (const HeapCall& call : checkpoint.outcome.heapCalls)
    ends.push_back(call.address + call.size);
  for (const ProgramSymbol& symbol : symbols) ends.push_back(symbol.address + symbol.size);
  machine().memory.allocateAbove(ends);
}

Program load(const CheckpointFile& file, const ProgramText* substitute) {
  std::vector<ProgramText> recorded = file.texts();
  if (substitute != nullptr) recorded[file.checkpoint().setup.unit] = *substitute;
  std::vector<ptx::PtxText> texts;
  for (ProgramText& text : recorded) texts.push_back({printable(text.name), std::move(text.ptx)});

  const std::vector<ProgramSymbol> symbols = file.symbols();
  const auto isTaken = [](const ProgramSymbol& symbol) {
    const auto last = machine().memory.atOrBefore(symbol.address + symbol.size - 1);
    return symbol.size != 0 && last && !last->freed && last->address + last->size > symbol.address;
  };
  if (loaded().size() >= kMostPrograms || std::ranges::any_of(symbols, isTaken)) loaded().clear();
  keepClearOf(file.checkpoint(), symbols);
  return {std::make_shared<executive::Module>(std::move(texts), machine().memory, symbols)};
}

executive::Kernel& findKernel(executive::Module& code, const LaunchSetup& setup) {
  if (setup.unit < code.program().modules().size()) {
    if (const auto definition = code.program().resolve(setup.unit, setup.kernel)) {
      executive::Kernel* const named = code.findKernel(setup.kernel);
      if (named != nullptr && named->definition == *definition) return *named;
      for (executive::Kernel* kernel : code.kernels()) {
        if (kernel->definition == *definition) return *kernel;
      }
    }
  }
  throw checkpoint::Unreadable("its PTX does not define its kernel");
}

}  // namespace

ReplayedKernel kernelOf(const CheckpointFile& file, const std::vector<ProgramText>& substitutes) {
  const Checkpoint& checkpoint = file.checkpoint();
  const ProgramText* const substitute = substituteFor(checkpoint.setup.kernel, substitutes);
  const Key key{file.store(), checkpoint.texts, checkpoint.symbols,
                substitute != nullptr ? checkpoint.setup.unit : 0, substitute};
  for (auto& [other, program] : loaded()) program.listVariables();
  std::erase_if(loaded(), [&](const auto& entry) {
    const auto& [other, program] = entry;
    // Positions in a packed file mean nothing in another.
    return std::get<0>(other) == checkpoint::Hash{} || collides(program, checkpoint, other == key);
  });
  if (!loaded().contains(key)) loaded().emplace(key, load(file, substitute));
  keepClearOf(checkpoint, {});
  const std::shared_ptr<executive::Module>& code = loaded().at(key).code;
  return {std::make_shared<Function>(code, findKernel(*code, checkpoint.setup), nullptr),
          substitute != nullptr};
}

}  // namespace ocelot::runtime
