#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ocelot/trace/source_location.h"
#include "ptx/function.h"
#include "ptx/outline.h"
#include "support/diagnostics.h"

namespace ocelot::ptx {

// Its text is "NAME:LINE:COLUMN: expected ..., found ...".
class ParseError : public Error {
 public:
  using Error::Error;
};

struct Header {
  unsigned major = 0, minor = 0;
  unsigned architecture = 0;         // 90 for sm_90 and sm_90a.
  std::vector<std::string> targets;  // As written: "sm_90a", "debug".
  unsigned addressSize = 64;         // What ptxas and the driver assume on a 64-bit host.

  bool operator==(const Header&) const = default;
};

// `.alias name, target;`
struct Alias {
  std::string name, target;

  bool operator==(const Alias&) const = default;
};

// A `.file`.
struct SourceFile {
  std::uint32_t number = 0;
  std::string path;

  bool operator==(const SourceFile&) const = default;
};

// One PTX text. Construction reads the declarations and skips the functions' bodies.
// Thread-safe.
class Module {
 public:
  // `name` is for messages. Throws ParseError.
  Module(std::string text, std::string name);
  ~Module();

  const std::string& name() const;
  const std::string& text() const;
  const Header& header() const;
  // Each name appears once: a definition replaces its declarations.
  const std::vector<Variable>& variables() const;
  const std::vector<Function>& functions() const;
  const std::vector<Alias>& aliases() const;
  const std::vector<SourceFile>& files() const;
  // The debug sections, `@@DWARF` lines and pragmas outside functions, as written.
  const std::vector<std::string_view>& annotations() const;

  // Parses the body of functions()[function] anew at each call. Throws ParseError.
  Body parseBody(std::size_t function, Outline* outline = nullptr) const;
  // The instruction's source line, then the lines where that was inlined.
  std::vector<SourceLocation> sourceChain(std::size_t function, const Body& body,
                                          const Instruction& instruction) const;

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace ocelot::ptx
