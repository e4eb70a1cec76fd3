// The variables, scopes and types that `nvcc -G` describes in a module's .debug_* sections.
// Source lines are not here: they come from `.loc`, which -lineinfo gives too.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ptx/debug/types.h"
#include "ptx/module.h"

namespace ocelot::ptx::debug {

inline constexpr std::uint32_t kNone = Instruction::kNone;

// Indices in Body::instructions, for a thread that is about to run one. The default holds all.
struct Range {
  std::uint32_t begin = 0, end = kNone;

  bool isEmpty() const { return begin >= end; }
  bool contains(std::uint32_t instruction) const {
    return begin <= instruction && instruction < end;
  }
  bool operator==(const Range&) const = default;
};

struct Location {
  enum class Kind : std::uint8_t {
    Register,  // The low bytes of Body::registers[index]; a predicate counts as 0 or 1.
    Variable,  // `offset` bytes into Body::variables[index]: the local depot, a parameter, ...
    Symbol,    // `offset` bytes into the module's variable `symbol`; see Program::resolve.
    Constant,  // `bytes`, as many as the type has.
  };

  Kind kind = Kind::Constant;
  Range range;
  std::uint32_t index = 0;
  std::string symbol;
  Space space = Space::Reg;  // Of a Variable or a Symbol.
  std::uint64_t offset = 0;
  std::vector<std::uint8_t> bytes;
  // The place holds a generic address, and the value lies `displacement` bytes beyond that.
  bool indirect = false;
  std::int64_t displacement = 0;
  // If there is a size, the place holds only these bytes of the value, and others hold the rest.
  std::uint64_t pieceOffset = 0, pieceSize = 0;

  bool operator==(const Location&) const = default;
};

struct SourceVariable {
  std::string name;  // Demangled: "ns::table". Empty for an unnamed parameter.
  TypeId type = kVoid;
  bool isParameter = false;
  std::uint32_t file = 0, line = 0;  // `file` is a SourceFile::number.
  // Where none has the instruction in its range, the value is optimised out.
  std::vector<Location> locations;
};

struct Scope {
  enum class Kind : std::uint8_t { Function, Block, InlinedCall };

  Kind kind = Kind::Block;
  std::uint32_t parent = kNone;  // An earlier scope; none for the function itself.
  std::vector<Range> ranges;
  std::vector<SourceVariable> variables;  // Parameters are in the order of the source.

  // Of a function, inlined or not:
  std::string name, linkageName;  // "len" and "_ZNK1P3lenEv"; the second may be empty.
  TypeId result = kVoid;
  std::uint32_t file = 0, line = 0;
  // Of an inlined call. With -G, `.loc` has no `inlined_at`, so only this tells of the caller.
  std::uint32_t callFile = 0, callLine = 0;
};

// The innermost scope that holds the instruction; kNone if there are no scopes.
std::uint32_t scopeAt(const std::vector<Scope>& scopes, std::uint32_t instruction);

// Nothing is read until one of these is made. It refers to the module. Thread-safe.
class DebugInfo {
 public:
  // A module with no debug information gives empty tables. Throws Error if it is damaged.
  explicit DebugInfo(const Module& module);
  ~DebugInfo();

  const TypeTable& types() const;
  // The variables outside functions. nvcc moves a __shared__ one that a single kernel uses into
  // that kernel's body, so they too are located for a body. Throws Error.
  std::vector<SourceVariable> globals(const Body& body) const;
  // The scopes of the function with this PTX name and body, its own first; none if it is not
  // described. Throws Error.
  std::vector<Scope> scopes(std::string_view function, const Body& body) const;
  // The callFile and callLine of each inlined call in the module. A line may have no other code.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> inlinedCalls() const;

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace ocelot::ptx::debug
