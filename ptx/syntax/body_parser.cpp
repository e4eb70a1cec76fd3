#include "ptx/syntax/body_parser.h"

#include <fmt/core.h>

#include "ptx/limits.h"
#include "ptx/syntax/declaration.h"
#include "ptx/syntax/directives.h"
#include "ptx/syntax/instruction_parser.h"
#include "ptx/syntax/scopes.h"

namespace ocelot::ptx::syntax {
namespace {

constexpr std::uint32_t kNone = Instruction::kNone;
constexpr std::size_t kUsualInstructions = 64;

struct PlaceHash {
  std::size_t operator()(const Place& place) const {
    return (std::size_t{place.file} << 48) ^ (std::size_t{place.column} << 32) ^ place.line;
  }
};

class BodyParser {
 public:
  BodyParser(Scanner& scanner, const Index& module, Outline* outline)
      : scanner_(scanner), module_(module), outline_(outline) {}

  Body parse(const Function& function) {
    const Signature& signature = function.signature;
    if (function.isKernel) body_.kernelParameters = sizeOf(signature.parameters);
    body_.instructions.reserve(kUsualInstructions);
    scopes_.open();
    for (const Variable& result : signature.results) parameter(result);
    for (const Variable& argument : signature.parameters) parameter(argument);
    do {
      statement();
    } while (scopes_.depth() > 1);
    resolveTargets();
    return std::move(body_);
  }

 private:
  void parameter(const Variable& variable) {
    const bool inRegister = variable.space == Space::Reg;
    const std::uint32_t index = inRegister ? kNone : sizeOf(body_.variables);
    body_.variables.push_back(variable);
    if (!scopes_.declare({variable.name, {}, variable.type, variable.vectorLength, index}) &&
        variable.name != "_") {
      scanner_.fail(fmt::format("only one parameter named {}", variable.name));
    }
    for (std::uint32_t i = 0; inRegister && i < variable.vectorLength; ++i) {
      body_.signatureRegisters.push_back(
          scopes_.registerOf(*scopes_.find(variable.name), variable.name, i));
    }
  }

  void statement() {
    switch (scanner_.peek()) {
      case '{': return openBlock();
      case '}': return closeBlock();
      case '.': return directive();
      case ';': return scanner_.expect(';');
      case '@': return guarded();
      default: break;
    }
    const std::uint32_t line = scanner_.line();
    const std::string_view name = scanner_.expectName("an instruction, a label or a directive");
    if (scanner_.accept(':')) return labelled(name);
    finish(name, addInstruction(line));
  }

  void openBlock() {
    if (scopes_.depth() > kDeepestBlock) {
      scanner_.fail(fmt::format("blocks nested at most {} deep", kDeepestBlock));
    }
    scanner_.expect('{');
    scopes_.open();
    note(Statement::Kind::Open);
  }

  void closeBlock() {
    scanner_.expect('}');
    scopes_.close();
    note(Statement::Kind::Close);
  }

  void guarded() {
    if (scanner_.startsWith("@@DWARF")) return note(Statement::Kind::Text, 0, scanner_.skipLine());
    Instruction& instruction = addInstruction(scanner_.line());
    scanner_.expect('@');
    instructions_.parseGuard(instruction);
    finish(scanner_.expectName("an instruction"), instruction);
  }

  void finish(std::string_view opcode, Instruction& instruction) {
    const std::size_t references = scopes_.references().size();
    instructions_.parseRest(opcode, instruction);
    if (scopes_.references().size() > references)
      referrers_.push_back(sizeOf(body_.instructions) - 1);
  }

  Instruction& addInstruction(std::uint32_t line) {
    Instruction& instruction = body_.instructions.emplace_back();
    instruction.line = line;
    instruction.position = position_;
    return instruction;
  }

  void directive() {
    const char* const start = scanner_.position();
    if (scanner_.acceptDotted("loc")) return loc();
    if (scanner_.acceptDotted("target")) {
      Header repeated;
      return parseTarget(scanner_, repeated);
    }
    if (scanner_.acceptDotted("pragma")) {
      skipPragma(scanner_);
      return endText(start);
    }
    std::vector<Declaration> declarations = parseDeclarations(scanner_, parseLinkage(scanner_));
    if (declarations.empty()) scanner_.fail("a declaration, .loc or .pragma");
    const bool inRegisters = declarations.front().variable.space == Space::Reg;
    for (Declaration& declaration : declarations) declare(std::move(declaration));
    if (inRegisters) return endText(start);
    scanner_.expect(';');
  }

  void endText(const char* start) {
    note(Statement::Kind::Text, 0, {start, scanner_.position() + 1});
    scanner_.expect(';');
  }

  void declare(Declaration declaration) {
    const Variable& variable = declaration.variable;
    const bool inRegister = variable.space == Space::Reg;
    if (!scopes_.declare({declaration.name, declaration.count, variable.type, variable.vectorLength,
                          inRegister ? kNone : sizeOf(body_.variables)})) {
      failRedefined(declaration.name);
    }
    if (inRegister) return;
    for (Variable& expanded : expand(scanner_, std::move(declaration))) {
      note(Statement::Kind::Variable, sizeOf(body_.variables));
      body_.variables.push_back(std::move(expanded));
    }
  }

  void loc() {
    const Loc loc = parseLoc(scanner_);
    std::uint32_t caller = kNone;
    if (loc.inlinedAt) {
      const auto known = latestAt_.find(*loc.inlinedAt);
      caller = known != latestAt_.end() ? known->second : addPosition({*loc.inlinedAt}, kNone);
    }
    position_ = addPosition(loc, caller);
    note(Statement::Kind::Position, position_);
  }

  std::uint32_t addPosition(const Loc& loc, std::uint32_t caller) {
    const std::uint32_t index = latestAt_[loc.place] = sizeOf(body_.positions);
    body_.positions.push_back({loc.place.file, loc.place.line, loc.place.column, caller,
                               std::string(loc.functionLabel), loc.functionOffset});
    return index;
  }

  void labelled(std::string_view name) {
    if (auto table = acceptTable()) {
      scanner_.expect(';');
      define(name, Operand::Kind::Table, sizeOf(body_.tables));
      note(Statement::Kind::Table, sizeOf(body_.tables));
      table->name = name;
      return body_.tables.push_back(std::move(*table));
    }
    define(name, Operand::Kind::Label, sizeOf(body_.labels));
    note(Statement::Kind::Label, sizeOf(body_.labels));
    body_.labels.push_back({std::string(name), sizeOf(body_.instructions)});
  }

  void define(std::string_view name, Operand::Kind kind, std::uint32_t index) {
    if (!scopes_.define(name, {kind, index})) failRedefined(name);
  }

  std::optional<Table> acceptTable() {
    if (scanner_.acceptDotted("callprototype")) return Table{.prototype = prototype()};
    const bool ofLabels = scanner_.acceptDotted("branchtargets");
    if (!ofLabels && !scanner_.acceptDotted("calltargets")) return std::nullopt;
    Table table;
    do {
      const std::string_view name = scanner_.expectName(ofLabels ? "a label" : "a function");
      if (ofLabels) {
        referToLabels(name, table);
      } else {
        table.functions.emplace_back(name);
      }
    } while (scanner_.accept(','));
    return table;
  }

  void referToLabels(std::string_view name, Table& table) {
    if (!scanner_.accept('<')) return table.labels.push_back(scopes_.refer(name));
    const std::uint32_t count = scanner_.expectCount("a count");
    if (count == 0) scanner_.failAt(name.data(), "at least one label");
    scanner_.expect('>');
    scanner_.imply(count * (sizeof(Variable) + name.size()));
    for (std::uint32_t i = 0; i < count; ++i) {
      const std::string& label = rangeNames_.emplace_front(fmt::format("{}{}", name, i));
      table.labels.push_back(scopes_.refer(label));
      scopes_.references().back().name = name;  // Errors must point into the text.
    }
  }

  Signature prototype() {
    Signature signature;
    signature.results = parseParameters(scanner_);
    scanner_.expectName("'_'");
    signature.parameters = parseParameters(scanner_);
    while (scanner_.peek() == '.') {
      if (scanner_.acceptDotted("noreturn")) continue;
      if (!scanner_.acceptDotted("abi_preserve") &&
          !scanner_.acceptDotted("abi_preserve_control")) {
        scanner_.fail("';'");
      }
      scanner_.expectCount("a number of registers");
    }
    return signature;
  }

  void resolveTargets() {
    for (Scopes::Reference& reference : scopes_.references()) {
      if (!reference.target) reference.target = tableInVariable(reference.name);
    }
    for (Table& table : body_.tables) {
      for (std::uint32_t& label : table.labels) label = targetOf(label, Operand::Kind::Label);
    }
    for (const std::uint32_t at : referrers_) {
      Instruction& instruction = body_.instructions[at];
      for (Operand& operand : instruction.operands) {
        const bool isLater = &operand != instruction.operands.data();
        const bool jumps = instruction.opcode == Opcode::Bra || instruction.opcode == Opcode::Brx ||
                           instruction.opcode == Opcode::Call;
        resolve(operand, jumps && isLater ? Operand::Kind::Table : Operand::Kind::Label);
      }
    }
  }

  void resolve(Operand& operand, Operand::Kind wanted) {
    for (Operand& element : operand.elements) resolve(element, Operand::Kind::Label);
    if (operand.kind != Operand::Kind::Label) return;
    operand.kind = wanted;
    operand.index = targetOf(operand.index, wanted);
  }

  std::uint32_t targetOf(std::uint32_t index, Operand::Kind wanted) {
    const Scopes::Reference& reference = scopes_.references()[index];
    if (reference.target->kind != wanted) {
      scanner_.failAt(reference.name.data(),
                      wanted == Operand::Kind::Label ? "a label" : "a table or a prototype");
    }
    return reference.target->index;
  }

  // An indirect call may name the module's array of function pointers as its table.
  Scopes::Target tableInVariable(std::string_view name) {
    const auto symbol = module_.symbols.find(name);
    if (symbol == module_.symbols.end() || symbol->second.isFunction ||
        module_.variables[symbol->second.index].relocations.empty()) {
      scanner_.failAt(name.data(), "a declared name");
    }
    const auto [known, isNew] = variableTables_.try_emplace(name, sizeOf(body_.tables));
    if (isNew) {
      Table& table = body_.tables.emplace_back(Table{std::string(name)});
      for (const Relocation& pointer : module_.variables[symbol->second.index].relocations) {
        table.functions.push_back(pointer.symbol);
      }
    }
    return {Operand::Kind::Table, known->second};
  }

  void note(Statement::Kind kind, std::uint32_t index = 0, std::string_view text = {}) {
    if (outline_) outline_->push_back({kind, sizeOf(body_.instructions), index, text});
  }

  [[noreturn]] void failRedefined(std::string_view name) const {
    scanner_.failAt(name.data(), "a name that is new to this block");
  }

  Scanner& scanner_;
  const Index& module_;
  Outline* outline_;
  Body body_;
  Scopes scopes_{body_.registers};
  InstructionParser instructions_{scanner_, module_, scopes_, body_};
  std::uint32_t position_ = kNone;
  std::vector<std::uint32_t> referrers_;  // The instructions that name a label or a table.
  boost::unordered_flat_map<Place, std::uint32_t, PlaceHash> latestAt_;
  NameMap<std::uint32_t> variableTables_;
  std::forward_list<std::string> rangeNames_;
};

}  // namespace

Body parseBody(Scanner& scanner, const Index& module, const Function& function, Outline* outline) {
  return BodyParser(scanner, module, outline).parse(function);
}

}  // namespace ocelot::ptx::syntax
