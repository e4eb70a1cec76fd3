#include "ptx/program.h"

#include <fmt/core.h>

#include <unordered_map>

namespace ocelot::ptx {
namespace {

// How firmly a module claims a name that other modules can see.
enum class Claim : std::uint8_t { None, Weak, Common, Strong };

struct Symbol {
  Definition definition;
  Linkage linkage;
  bool defined;
  std::uint64_t size = 0;

  Claim claim() const {
    if (!defined || linkage == Linkage::Internal) return Claim::None;
    if (linkage == Linkage::Weak) return Claim::Weak;
    return linkage == Linkage::Common ? Claim::Common : Claim::Strong;
  }
};

using Symbols = std::unordered_map<std::string_view, Symbol>;

Symbols symbolsOf(const Module& module, std::uint32_t number) {
  Symbols symbols;
  for (std::uint32_t i = 0; i < module.variables().size(); ++i) {
    const Variable& variable = module.variables()[i];
    symbols[variable.name] = {{Definition::Kind::Variable, number, i},
                              variable.linkage,
                              variable.linkage != Linkage::Extern,
                              variable.size};
  }
  for (std::uint32_t i = 0; i < module.functions().size(); ++i) {
    const Function& function = module.functions()[i];
    symbols[function.name] = {
        {Definition::Kind::Function, number, i}, function.linkage, function.hasBody};
  }
  for (const Alias& alias : module.aliases()) {
    const Symbol target = symbols.at(alias.target);
    Symbol& symbol = symbols.at(alias.name);
    symbol.definition = target.definition;
    symbol.defined = target.defined;
  }
  return symbols;
}

const Symbol* lookUp(const Symbols& symbols, std::string_view name) {
  const auto found = symbols.find(name);
  return found != symbols.end() ? &found->second : nullptr;
}

}  // namespace

struct Program::Contents {
  std::vector<std::shared_ptr<const Module>> modules;
  std::vector<Symbols> own;  // For each module.
  Symbols shared;

  void share(std::string_view name, const Symbol& symbol) {
    const auto [entry, isNew] = shared.try_emplace(name, symbol);
    if (isNew) return;
    Symbol& known = entry->second;
    if (known.claim() == Claim::Strong && symbol.claim() == Claim::Strong) {
      throw Error(fmt::format("{} is defined twice: in {} and in {}", demangle(name),
                              modules[known.definition.module]->name(),
                              modules[symbol.definition.module]->name()));
    }
    const bool largerCommon = known.claim() == Claim::Common && symbol.claim() == Claim::Common &&
                              symbol.size > known.size;
    if (symbol.claim() > known.claim() || largerCommon) known = symbol;
  }
};

Program::Program(std::vector<std::shared_ptr<const Module>> modules)
    : contents_(new Contents{std::move(modules)}) {
  for (std::uint32_t number = 0; number < contents_->modules.size(); ++number) {
    contents_->own.push_back(symbolsOf(*contents_->modules[number], number));
    for (const auto& [name, symbol] : contents_->own.back()) {
      if (symbol.claim() != Claim::None) contents_->share(name, symbol);
    }
  }
}

Program::~Program() = default;

const std::vector<std::shared_ptr<const Module>>& Program::modules() const {
  return contents_->modules;
}

std::optional<Definition> Program::resolve(std::uint32_t module, std::string_view name) const {
  const Symbol* const own = lookUp(contents_->own.at(module), name);
  if (own && own->defined && own->linkage == Linkage::Internal) return own->definition;
  if (const Symbol* shared = lookUp(contents_->shared, name)) return shared->definition;
  return own ? std::optional(own->definition) : std::nullopt;
}

std::optional<Definition> Program::find(std::string_view name) const {
  if (const Symbol* shared = lookUp(contents_->shared, name)) return shared->definition;
  for (const Symbols& symbols : contents_->own) {
    const Symbol* const symbol = lookUp(symbols, name);
    if (symbol && symbol->defined) return symbol->definition;
  }
  return std::nullopt;
}

}  // namespace ocelot::ptx
