#include "executive/emulated/lowering/function_lowering.h"
#include "executive/emulated/lowering/registry.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/instruction_events.h"

namespace ocelot::emulated {
namespace {

using Kind = Step::Kind;

void lowerBranch(Lowerer& in) {
  in.take("uni");
  const ptx::Instruction& instruction = in.instruction();
  const Operand& target = in.operand(0);
  if (target.kind != Operand::Kind::Label) in.refuse("its target must be a label");
  const bool guarded = instruction.guard != ptx::Instruction::kNone;
  const Value condition = guarded ? Value{instruction.guard} : in.constant(1, Width::Predicate);
  if (overlap(in.function().linker().watchedEvents(), Events::Branches)) {
    in.effect({}, {condition}, [negated = instruction.guardNegated](Lanes& lanes) {
      const LaneMask taken = lanes.predicate(0) ^ (negated ? lanes.active() : 0);
      lanes.launch().hooks.emit(Events::Branches, &Generator::branch,
                                BranchEvent{lanes.event(), taken});
    });
  }
  if (guarded) {
    in.append({.kind = Kind::Branch,
               .negated = instruction.guardNegated,
               .label = target.index,
               .sources = {condition}});
  } else {
    in.append({.kind = Kind::Jump, .label = target.index});
  }
}

void lowerIndexedBranch(Lowerer& in) {
  in.require("idx");
  in.take("uni");
  const Operand& table = in.operand(1);
  if (table.kind != Operand::Kind::Table) in.refuse("it needs a .branchtargets list");
  const std::vector<std::uint32_t>& labels = in.function().body().tables[table.index].labels;
  if (labels.empty()) in.refuse("its list of targets is empty");
  Step& step = in.append({.kind = Kind::IndexedBranch, .sources = {in.source(0, Type::U32)}});
  in.extraOf(step).targets.assign(labels.begin(), labels.end());
}

// A register or a literal travels through room of its own in the frame.
struct Passed {
  LocalRange range;
  Values values;
  unsigned elementBytes = 0;
};

Passed pass(Lowerer& in, const Operand& operand, const ptx::Variable& formal, bool isResult) {
  FunctionLowering& function = in.function();
  if (operand.kind == Operand::Kind::Variable) {
    if (const auto range = function.parameterRange(operand.index)) return {*range};
  }
  if (formal.isArray) in.refuse("an array must be passed in a .param variable");
  return {function.reserveHidden(formal.size),
          isResult ? in.results(operand, formal.type, formal.vectorLength)
                   : in.sources(operand, formal.type, formal.vectorLength),
          ptx::bytesOf(formal.type)};
}

const ptx::Signature& signatureOf(Lowerer& in, const ptx::Definition& definition) {
  if (definition.kind != ptx::Definition::Kind::Function) in.refuse("it calls a variable");
  const ptx::Program& program = in.function().linker().program();
  const ptx::Function& function =
      program.modules()[definition.module]->functions()[definition.index];
  if (function.isKernel) in.refuse("a kernel cannot be called");
  return function.signature;
}

// From the call's prototype, or else from one of the functions that it lists.
const ptx::Signature& indirectSignature(Lowerer& in) {
  const Operand& table = in.operand(3);
  FunctionLowering& function = in.function();
  std::string_view example;
  if (table.kind == Operand::Kind::Table) {
    const ptx::Table& declared = function.body().tables[table.index];
    if (declared.prototype) return *declared.prototype;
    if (!declared.functions.empty()) example = declared.functions[0];
  } else if (const ptx::Variable* array = function.variableOf(in, table)) {
    if (!array->relocations.empty()) example = array->relocations[0].symbol;
  }
  if (example.empty()) in.refuse("it needs a prototype or a list of functions");
  return signatureOf(in, function.resolve(in, example));
}

void lowerCall(Lowerer& in) {
  in.take("uni");
  FunctionLowering& function = in.function();
  const Operand& target = in.operand(1);
  std::optional<ptx::Definition> callee;
  if (target.kind == Operand::Kind::Symbol) {
    callee = function.resolve(in, function.body().symbols[target.index]);
  }
  const ptx::Signature& signature = callee ? signatureOf(in, *callee) : indirectSignature(in);
  const std::vector<Operand>& results = in.operand(0).elements;
  const std::vector<Operand>& arguments = in.operand(2).elements;
  if (results.size() > signature.results.size() ||
      arguments.size() != signature.parameters.size()) {
    in.refuse("its operands do not match the function's parameters");
  }

  CallOperation call;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Passed passed = pass(in, arguments[i], signature.parameters[i], false);
    function.storeParameter(in, passed.range, passed.values, passed.elementBytes);
    call.arguments.push_back(passed.range);
  }
  std::vector<Passed> returned;
  for (std::size_t i = 0; i < results.size(); ++i) {
    returned.push_back(pass(in, results[i], signature.results[i], true));
    call.results.push_back(returned.back().range);
  }

  Step step{.kind = Kind::Call};
  if (callee) {
    try {
      call.callee = function.linker().callee(*callee);
    } catch (const Error& error) {
      in.refuse(error.what());
    }
  } else {
    step.sources = {in.source(target, Type::U64)};
    function.linker().callsIndirectly(call);
  }
  in.extraOf(in.append(std::move(step))).call = std::move(call);
  for (const Passed& passed : returned) {
    function.loadParameter(in, passed.range, passed.values, passed.elementBytes);
  }
}

void lowerReturn(Lowerer& in) {
  in.take("uni");
  if (in.opcode() == Opcode::Exit || in.function().isKernel()) {
    in.append({.kind = Kind::Exit});
  } else {
    in.function().storeRegisterResults(in);
    in.append({.kind = Kind::Return});
  }
}

void lowerTrap(Lowerer& in) {
  in.effect({}, {}, [](Lanes& lanes) { lanes.fail(executive::LaunchStatus::Failure, "a trap"); });
  in.append({.kind = Kind::Exit});
}

// The manual allows a sleep of no time; it serves to let other threads run.
void lowerNanosleep(Lowerer& in) {
  in.effect({}, {in.source(0, in.takeType({Type::U32}))}, [](Lanes&) {}).polls = true;
}

// A kernel starts only when the one before it has ended, so there is nothing to wait for.
void lowerGridDependency(Lowerer& in) { in.requireOneOf({"launch_dependents", "wait"}); }

// Threads do not compete for registers.
void lowerSetmaxnreg(Lowerer& in) {
  in.requireOneOf({"inc", "dec"});
  in.require("sync");
  in.require("aligned");
  in.takeType({Type::U32});
  in.immediate(0);
}

// Only a profiler can see these events.
void lowerPmevent(Lowerer& in) {
  in.take("mask");
  in.immediate(0);
}

}  // namespace

void registerControl(Registry& registry) {
  registry.add(Opcode::Bra, lowerBranch);
  registry.add(Opcode::Brx, lowerIndexedBranch);
  registry.add(Opcode::Call, lowerCall);
  registry.add({Opcode::Ret, Opcode::Exit}, lowerReturn);
  registry.add({Opcode::Trap, Opcode::Brkpt}, lowerTrap);
  registry.add(Opcode::Nanosleep, lowerNanosleep);
  registry.add(Opcode::Griddepcontrol, lowerGridDependency);
  registry.add(Opcode::Setmaxnreg, lowerSetmaxnreg);
  registry.add(Opcode::Pmevent, lowerPmevent);
}

}  // namespace ocelot::emulated
