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
  void operands(Opcode opcode, std::vector<Operand>& operands);
  void callOperands(std::vector<Operand>& operands);
  // These fill a fresh operand in place, because operands are slow to move.
  void operand(Operand& result);
  void branchTarget(Operand& result);
  void target(std::string_view name, Operand& result);
  void list(Operand::Kind kind, Operand& result);
  void vectorOrSimple(Operand& result);
  void address(Operand& result);
  void simple(Operand& result);
  void constant(Operand& result);
  void named(std::string_view name, Operand& result);
  void registerOperand(Scopes::Found found, std::string_view name, Operand& result);
  bool special(std::string_view name, Operand& result);
  std::uint32_t component(std::uint32_t length);
  void placeWithin(const Variable* variable, Operand& result);

  Scanner& scanner_;
  const Index& module_;
  Scopes& scopes_;
  Body& body_;
  NameMap<std::uint32_t> symbols_;
};

}  // namespace ocelot::ptx::syntax
