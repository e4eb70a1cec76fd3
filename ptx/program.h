#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/module.h"

namespace ocelot::ptx {

struct Definition {
  enum class Kind : std::uint8_t { Variable, Function } kind;
  std::uint32_t module;
  std::uint32_t index;  // In that module's variables() or functions().

  auto operator<=>(const Definition&) const = default;
};

// Modules linked together. No body is parsed, so an undefined name fails only where it is used.
class Program {
 public:
  // Throws Error if a name has two strong definitions.
  explicit Program(std::vector<std::shared_ptr<const Module>> modules);
  ~Program();

  const std::vector<std::shared_ptr<const Module>>& modules() const;
  // What `name` means inside a module, following `.extern`, `.weak`, `.common` and `.alias`.
  // If no module defines it, the answer is that module's own declaration, if it has one.
  std::optional<Definition> resolve(std::uint32_t module, std::string_view name) const;
  // What `name` means to the host: a visible definition, or else the first internal one.
  std::optional<Definition> find(std::string_view name) const;

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace ocelot::ptx
