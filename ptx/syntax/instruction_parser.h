#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ptx/function.h"
#include "ptx/syntax/index.h"
#include "ptx/syntax/scanner.h"
#include "ptx/syntax/scopes.h"

namespace ocelot::ptx::syntax {

// Reads the instructions of one body. It leaves every label and table as a Label operand whose
// index is one of Scopes::references.
class InstructionParser {
 public:
  InstructionParser(Scanner& scanner, const Index& module, Scopes& scopes, Body& body)
      : scanner_(scanner), module_(module), scopes_(scopes), body_(body) {}

  // Starts behind the `@`.
  void parseGuard(Instruction& instruction);
  // Starts behind the opcode, and ends behind the semicolon.
  void parseRest(std::string_view opcode, Instruction& instruction);

 private:
  void modifiers(Instruction& instruction);
  void operands(Opcode opcode);
  void callOperands();
  Operand operand();
  Operand branchTarget();
  Operand target(std::string_view name);
  Operand list(Operand::Kind kind, char closing);
  Operand address();
  Operand simple();
  Operand constant();
  Operand named(std::string_view name);
  Operand registerOperand(Scopes::Found found, std::string_view name);
  std::optional<Operand> special(std::string_view name);
  std::uint32_t component(std::uint32_t length);
  Operand located(Operand place, const Variable* variable);

  Scanner& scanner_;
  const Index& module_;
  Scopes& scopes_;
  Body& body_;
  NameMap<std::uint32_t> symbols_;
  // Gathered here first, so that each instruction allocates only what it needs.
  std::vector<Modifier> modifiers_;
  std::vector<Operand> operands_;
};

}  // namespace ocelot::ptx::syntax
