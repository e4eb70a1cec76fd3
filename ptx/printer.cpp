#include "ptx/printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "ptx/quoted_path.h"

namespace ocelot::ptx {
namespace {

template <typename Items, typename Print>
std::string joined(const Items& items, const Print& print, std::string_view separator = ", ") {
  std::string text;
  for (const auto& item : items) {
    if (!text.empty()) text += separator;
    text += print(item);
  }
  return text;
}

std::string same(const std::string& text) { return text; }

std::string offsetText(std::uint64_t offset) {
  return offset ? fmt::format("+{}", static_cast<std::int64_t>(offset)) : std::string();
}

std::string singleText(std::uint64_t bits) { return fmt::format("0f{:08X}", bits); }
std::string doubleText(std::uint64_t bits) { return fmt::format("0d{:016X}", bits); }

std::string operandText(const Operand& operand, const Body& body);

std::string elementsText(const Operand& operand, const Body& body, std::string_view separator) {
  const auto element = [&](const Operand& inner) { return operandText(inner, body); };
  return joined(operand.elements, element, separator);
}

std::string suffixText(const Operand& operand) {
  return operand.suffix.empty() ? std::string() : fmt::format(".{}", operand.suffix);
}

// What may follow the name of a variable.
std::string placeText(const Operand& operand, const Body& body) {
  const std::string index = elementsText(operand, body, "");
  return (index.empty() ? index : '[' + index + ']') + offsetText(operand.bits);
}

std::string addressText(const Operand& address, const Body& body) {
  std::string text = '[' + operandText(address.elements[0], body) + offsetText(address.bits);
  for (std::size_t i = 1; i < address.elements.size(); ++i) {
    text += ", " + operandText(address.elements[i], body);
  }
  return text + ']' + suffixText(address);
}

std::string operandText(const Operand& operand, const Body& body) {
  using enum Operand::Kind;
  switch (operand.kind) {
    case Register: {
      const ptx::Register& named = body.registers[operand.index];
      const char* const sign = !operand.negated ? "" : named.type == Type::Pred ? "!" : "-";
      return sign + named.name + suffixText(operand) + offsetText(operand.bits);
    }
    case Special: return fmt::format("{}%{}", operand.negated ? "!" : "", operand.suffix);
    case Integer: return std::to_string(static_cast<std::int64_t>(operand.bits));
    case Single: return singleText(operand.bits);
    case Double: return doubleText(operand.bits);
    case Variable: return body.variables[operand.index].name + placeText(operand, body);
    case Symbol: return body.symbols[operand.index] + placeText(operand, body);
    case Label: return body.labels[operand.index].name;
    case Table: return body.tables[operand.index].name;
    case Address: return addressText(operand, body);
    case Vector: return '{' + elementsText(operand, body, ", ") + '}';
    case Pair: return elementsText(operand, body, "|");
    case List: return '(' + elementsText(operand, body, ", ") + ')';
    case Sink: break;
  }
  return "_";
}

std::string relocationText(const Relocation& relocation) {
  const std::string address =
      (relocation.generic ? fmt::format("generic({})", relocation.symbol) : relocation.symbol) +
      offsetText(static_cast<std::uint64_t>(relocation.addend));
  if (relocation.size > 1) return address;
  return fmt::format("0x{:X}({})", std::uint64_t{0xff} << relocation.shift, address);
}

std::string valueText(const Variable& variable, std::size_t offset) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &variable.initialBytes[offset],
              std::min<std::size_t>(bytesOf(variable.type), sizeof bits));
  if (variable.type == Type::F32) return singleText(bits);
  return variable.type == Type::F64 ? doubleText(bits) : std::to_string(bits);
}

std::string initialValueText(const Variable& variable) {
  const std::size_t step = bytesOf(variable.type), vector = step * variable.vectorLength;
  const bool grouped = variable.vectorLength > 1;
  auto relocation = variable.relocations.begin();
  std::string text = grouped ? "{" : "";
  for (std::size_t offset = 0; offset < variable.initialBytes.size(); offset += step) {
    if (offset > 0) text += grouped && offset % vector == 0 ? "}, {" : ", ";
    const bool relocated = relocation != variable.relocations.end() && relocation->offset == offset;
    text += relocated ? relocationText(*relocation++) : valueText(variable, offset);
  }
  if (grouped) text += '}';
  return variable.isArray ? '{' + text + '}' : text;
}

std::string linkageText(Linkage linkage) {
  return linkage == Linkage::Internal ? std::string() : fmt::format(".{} ", nameOf(linkage));
}

std::string variableText(const Variable& variable) {
  const std::uint64_t element = std::uint64_t{bytesOf(variable.type)} * variable.vectorLength;
  const bool isPointer = variable.attributes.starts_with(".ptr");
  std::string text = fmt::format("{}.{} ", linkageText(variable.linkage), nameOf(variable.space));
  if (variable.managed) text += ".attribute(.managed) ";
  if (!isPointer && !variable.attributes.empty()) text += variable.attributes + ' ';
  if (variable.alignment != element) text += fmt::format(".align {} ", variable.alignment);
  if (variable.vectorLength > 1) text += fmt::format(".v{} ", variable.vectorLength);
  text += fmt::format(".{} ", nameOf(variable.type));
  if (isPointer) text += variable.attributes + ' ';
  text += variable.name;
  if (variable.isArray) text += variable.size ? fmt::format("[{}]", variable.size / element) : "[]";
  if (!variable.properties.empty()) text += " = { " + variable.properties + " }";
  if (!variable.initialBytes.empty()) text += " = " + initialValueText(variable);
  return text;
}

std::string signatureText(const Signature& signature, std::string_view name) {
  const std::string results =
      signature.results.empty() ? "" : '(' + joined(signature.results, variableText) + ") ";
  return fmt::format("{}{}({})", results, name, joined(signature.parameters, variableText));
}

// The directives that tune a kernel belong to its definition alone.
std::string headingText(const Function& function, bool withDirectives) {
  std::string text = linkageText(function.linkage) + (function.isKernel ? ".entry " : ".func ") +
                     signatureText(function.signature, function.name);
  if (!withDirectives) return text;
  for (const Directive& directive : function.directives) {
    text += " ." + directive.name + (directive.values.empty() ? "" : " ") +
            joined(directive.values, [](std::uint64_t value) { return std::to_string(value); });
  }
  return text;
}

std::string tableText(const Table& table, const Body& body) {
  if (table.prototype) return ".callprototype " + signatureText(*table.prototype, "_ ");
  if (!table.functions.empty()) return ".calltargets " + joined(table.functions, same);
  return ".branchtargets " +
         joined(table.labels, [&](std::uint32_t label) { return body.labels[label].name; });
}

std::string positionText(const Position& position, const Body& body) {
  const auto place = [](const Position& at) {
    return fmt::format("{} {} {}", at.file, at.line, at.column);
  };
  std::string text = ".loc " + place(position);
  if (!position.functionLabel.empty()) {
    text += ", function_name " + position.functionLabel + offsetText(position.functionOffset);
  }
  if (position.inlinedAt != Instruction::kNone) {
    text += ", inlined_at " + place(body.positions[position.inlinedAt]);
  }
  return text;
}

std::string statementText(const Statement& statement, const Body& body) {
  using enum Statement::Kind;
  const std::uint32_t index = statement.index;
  switch (statement.kind) {
    case Open: return "{";
    case Close: return "}";
    case Variable: return '\t' + variableText(body.variables[index]) + ';';
    case Label: return body.labels[index].name + ':';
    case Table: return body.tables[index].name + ": " + tableText(body.tables[index], body) + ';';
    case Position: return '\t' + positionText(body.positions[index], body);
    case Text: break;
  }
  return fmt::format("\t{}", statement.text);
}

std::string bodyText(const Module& module, std::size_t function) {
  Outline outline;
  const Body body = module.parseBody(function, &outline);
  std::string text;
  std::uint32_t next = 0;
  for (const Statement& statement : outline) {
    for (; next < statement.instruction; ++next) {
      text += '\t' + print(body.instructions[next], body) + '\n';
    }
    text += statementText(statement, body) + '\n';
  }
  return text;
}

}  // namespace

std::string print(const Module& module) {
  const Header& header = module.header();
  std::string text = fmt::format(".version {}.{}\n.target {}\n", header.major, header.minor,
                                 joined(header.targets, same));
  // The directive came with PTX 2.3.
  if (std::pair(header.major, header.minor) >= std::pair(2U, 3U) || header.addressSize != 64)
    text += fmt::format(".address_size {}\n", header.addressSize);
  text += '\n';
  // All functions are declared first, because initial values and bodies may name any of them.
  for (const Function& function : module.functions()) {
    text += headingText(function, !function.isKernel || !function.hasBody) + ";\n";
  }
  for (const Variable& variable : module.variables()) text += variableText(variable) + ";\n";
  for (std::size_t i = 0; i < module.functions().size(); ++i) {
    const Function& function = module.functions()[i];
    if (function.hasBody) text += '\n' + headingText(function, true) + '\n' + bodyText(module, i);
  }
  for (const Alias& alias : module.aliases()) {
    text += fmt::format(".alias {}, {};\n", alias.name, alias.target);
  }
  for (const SourceFile& file : module.files()) {
    text += fmt::format(".file {} {}\n", file.number, quotedPath(file.path));
  }
  for (const std::string_view annotation : module.annotations()) (text += annotation) += '\n';
  return text;
}

std::string print(const Instruction& instruction, const Body& body) {
  std::string text;
  if (instruction.guard != Instruction::kNone) {
    text = fmt::format("@{}{} ", instruction.guardNegated ? "!" : "",
                       body.registers[instruction.guard].name);
  }
  text += nameOf(instruction.opcode);
  for (const Modifier& modifier : instruction.modifiers) (text += '.') += modifier.name;
  const char* separator = " ";
  for (const Operand& operand : instruction.operands) {
    const bool noResults = &operand == instruction.operands.data() &&
                           operand.kind == Operand::Kind::List && operand.elements.empty();
    if (noResults) continue;
    text += separator + operandText(operand, body);
    separator = ", ";
  }
  return text + ';';
}

}  // namespace ocelot::ptx
