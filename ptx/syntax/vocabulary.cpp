#include "ptx/syntax/vocabulary.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <deque>
#include <mutex>
#include <set>

#include "ptx/syntax/name_map.h"
#include "ptx/syntax/opcode_table.h"

namespace ocelot::ptx::syntax {
namespace {

constexpr std::string_view kScalarSpecials =
    "laneid warpid nwarpid smid nsmid gridid is_explicit_cluster cluster_ctarank cluster_nctarank "
    "lanemask_eq lanemask_le lanemask_lt lanemask_ge lanemask_gt clock clock_hi clock64 "
    "globaltimer globaltimer_lo globaltimer_hi reserved_smem_offset_begin "
    "reserved_smem_offset_end reserved_smem_offset_cap reserved_smem_offset_0 "
    "reserved_smem_offset_1 total_smem_size aggr_smem_size dynamic_smem_size current_graph_exec";
constexpr std::string_view kVectorSpecials =
    "tid ntid ctaid nctaid clusterid nclusterid cluster_ctaid cluster_nctaid";

template <typename Visitor>
void forEachWord(std::string_view words, const Visitor& visit) {
  while (!words.empty()) {
    const std::size_t length = std::min(words.find(' '), words.size());
    visit(words.substr(0, length));
    words.remove_prefix(std::min(length + 1, words.size()));
  }
}

class Vocabulary {
 public:
  struct ModifierUse {
    Modifier modifier;
    std::bitset<kOpcodeCount> opcodes;
  };

  // Never destroyed: kernels may still run while the process exits.
  static Vocabulary& instance() {
    static Vocabulary& vocabulary = *new Vocabulary;
    return vocabulary;
  }

  std::string_view selector(std::string_view word) {
    const std::lock_guard lock(mutex_);
    return *selectors_.emplace(word).first;
  }

  NameMap<Opcode> opcodes;
  NameMap<ModifierUse> modifiers;
  NameMap<bool> scalarSpecials;
  NameMap<std::array<std::string_view, 4>> vectorSpecials;

 private:
  Vocabulary() {
    modifiers.reserve(800);
    for (std::size_t i = 0; i < kOpcodeCount; ++i) {
      opcodes[kOpcodeRows[i].name] = static_cast<Opcode>(i);
      allow(i, kOpcodeRows[i].modifiers);
    }
    for (unsigned n = 8; n <= 256; n += 8) {
      for (const unsigned k : {8, 16, 32, 64, 256}) {
        allow(static_cast<std::size_t>(Opcode::Wgmma), keep(fmt::format("m64n{}k{}", n, k)));
      }
    }
    addSpecials();
  }

  void allow(std::size_t opcode, std::string_view words) {
    forEachWord(words, [&](std::string_view word) {
      if (word.front() == '$') {
        return allow(opcode,
                     std::ranges::find(kModifierGroups, word, &ModifierGroup::name)->modifiers);
      }
      const auto [use, isNew] = modifiers.try_emplace(word);
      if (isNew) use->second.modifier = {word, typeNamed(word)};
      use->second.opcodes.set(opcode);
    });
  }

  void addSpecials() {
    const auto add = [&](std::string_view name) { scalarSpecials[name] = true; };
    forEachWord(kScalarSpecials, add);
    for (unsigned i = 0; i < 32; ++i) add(keep(fmt::format("envreg{}", i)));
    for (unsigned i = 0; i < 8; ++i) {
      add(keep(fmt::format("pm{}", i)));
      add(keep(fmt::format("pm{}_64", i)));
    }
    forEachWord(kVectorSpecials, [&](std::string_view name) {
      for (unsigned i = 0; i < 4; ++i) {
        vectorSpecials[name][i] = keep(fmt::format("{}.{}", name, "xyzw"[i]));
      }
    });
  }

  std::string_view keep(std::string word) { return generated_.emplace_back(std::move(word)); }

  std::deque<std::string> generated_;
  std::mutex mutex_;
  std::set<std::string> selectors_;
};

}  // namespace

std::optional<Opcode> opcodeNamed(std::string_view name) {
  const auto& opcodes = Vocabulary::instance().opcodes;
  const auto found = opcodes.find(name);
  return found != opcodes.end() ? std::optional(found->second) : std::nullopt;
}

const Modifier* modifierOf(Opcode opcode, std::string_view name) {
  const auto& modifiers = Vocabulary::instance().modifiers;
  const auto found = modifiers.find(name);
  const bool allowed =
      found != modifiers.end() && found->second.opcodes[static_cast<std::size_t>(opcode)];
  return allowed ? &found->second.modifier : nullptr;
}

OperandCount operandCountOf(Opcode opcode) {
  return {rowOf(opcode).fewestOperands, rowOf(opcode).mostOperands};
}

std::string_view scalarSpecial(std::string_view name) {
  const auto& specials = Vocabulary::instance().scalarSpecials;
  const auto found = specials.find(name);
  return found != specials.end() ? found->first : std::string_view();
}

std::string_view vectorSpecial(std::string_view name, unsigned component) {
  const auto& specials = Vocabulary::instance().vectorSpecials;
  const auto found = specials.find(name);
  return found != specials.end() ? found->second[component] : std::string_view();
}

std::string_view videoSelector(std::string_view word) {
  const auto selects = [&](char unit, std::size_t most, std::string_view digits) {
    return word.size() > 1 && word.size() <= most + 1 && word.front() == unit &&
           word.find_first_not_of(digits, 1) == std::string_view::npos;
  };
  if (!selects('b', 4, "01234567") && !selects('h', 2, "0123")) return {};
  return Vocabulary::instance().selector(word);
}

}  // namespace ocelot::ptx::syntax
