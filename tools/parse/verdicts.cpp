#include "tools/parse/verdicts.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "executive/device.h"
#include "executive/externals.h"
#include "tools/parse/parallel.h"

namespace ocelot::tools {
namespace {

using ptx::Definition;

// The external functions that the devices and the runtime define.
constexpr std::string_view kBuiltIns[] = {
    "vprintf", "malloc", "free", "__assertfail", "cudaGraphSetConditional",
#define OCELOT_ENTRY(name, function) name,
#include "runtime/device_runtime/entry_points.def"
#undef OCELOT_ENTRY
};

// A function or a variable. A variable uses the functions and variables in its initial value.
struct Node {
  const ptx::Program* program = nullptr;
  Definition definition;
  std::string failure;  // Its own.
  bool malformed = false;
  std::vector<Node*> uses, users;
  const Node* cause = nullptr;  // The nearest node with a failure that it uses, or itself.

  const ptx::Module& module() const { return *program->modules()[definition.module]; }
  bool isFunction() const { return definition.kind == Definition::Kind::Function; }
  const ptx::Function& function() const { return module().functions()[definition.index]; }
  const ptx::Variable& variable() const { return module().variables()[definition.index]; }
  const std::string& name() const { return isFunction() ? function().name : variable().name; }
  bool hasBody() const {
    return isFunction() && function().hasBody && !executive::isDeviceRuntime(name());
  }
  bool isKernel() const { return hasBody() && function().isKernel; }

  bool isUndefined() const {
    if (isFunction()) return !hasBody() && std::ranges::count(kBuiltIns, name()) == 0;
    // An external shared array is the launch's dynamic shared memory.
    return variable().linkage == ptx::Linkage::Extern && variable().space != ptx::Space::Shared;
  }
};

using Graph = std::map<std::pair<const ptx::Program*, Definition>, Node>;

// Adds each name's node, but not the declarations and weak definitions that linking replaces.
void addNodes(const ptx::Program& program, Graph& graph, std::vector<Node*>& nodes) {
  for (std::uint32_t module = 0; module < program.modules().size(); ++module) {
    const auto add = [&](const std::string& name) {
      const std::optional<Definition> definition = program.resolve(module, name);
      if (!definition) return;
      const auto [entry, isNew] =
          graph.try_emplace({&program, *definition}, Node{&program, *definition});
      if (isNew) nodes.push_back(&entry->second);
    };
    for (const auto& function : program.modules()[module]->functions()) add(function.name);
    for (const auto& variable : program.modules()[module]->variables()) add(variable.name);
  }
}

void check(Node& node) {
  try {
    if (node.hasBody()) executive::checkSupported(*node.program, node.definition);
    if (node.isUndefined()) {
      node.failure = fmt::format("{} is declared but not defined", demangle(node.name()));
    }
  } catch (const Error& error) {
    node.failure = error.what();
    node.malformed = dynamic_cast<const ptx::ParseError*>(&error) != nullptr;
  }
}

std::vector<std::string> namesUsedBy(const Node& node) {
  std::vector<std::string> names;
  if (!node.isFunction()) {
    for (const ptx::Relocation& entry : node.variable().relocations) names.push_back(entry.symbol);
  } else if (node.hasBody()) {
    ptx::Body body = node.module().parseBody(node.definition.index);
    names = std::move(body.symbols);
    for (const ptx::Table& table : body.tables) {
      names.insert(names.end(), table.functions.begin(), table.functions.end());
    }
  }
  return names;
}

void findUses(Node& node, Graph& graph) {
  if (!node.failure.empty()) return;
  for (const std::string& name : namesUsedBy(node)) {
    const auto definition = node.program->resolve(node.definition.module, name);
    if (definition) node.uses.push_back(&graph.at({node.program, *definition}));
  }
}

// Gives each node its cause, breadth first from the failures to their users.
void spreadFailures(const std::vector<Node*>& nodes) {
  std::deque<Node*> pending;
  for (Node* node : nodes) {
    for (Node* used : node->uses) used->users.push_back(node);
    if (node->failure.empty()) continue;
    node->cause = node;
    pending.push_back(node);
  }
  for (; !pending.empty(); pending.pop_front()) {
    for (Node* user : pending.front()->users) {
      if (user->cause) continue;
      user->cause = pending.front()->cause;
      pending.push_back(user);
    }
  }
}

Problem problemOf(const Node& node) {
  const bool isElsewhere = node.cause != &node && node.cause->hasBody();
  return {demangle(node.name()), node.cause->failure,
          isElsewhere ? demangle(node.cause->name()) : ""};
}

Verdicts summarise(const std::vector<Node*>& nodes) {
  Verdicts verdicts;
  std::vector<const Node*> named;
  for (const Node* node : nodes) {
    verdicts.malformed |= node->malformed;
    if (node->hasBody()) ++(node->isKernel() ? verdicts.kernels : verdicts.functions);
    if (!node->isKernel() || !node->cause) continue;
    verdicts.kernelProblems.push_back(problemOf(*node));
    named.push_back(node->cause);
  }
  std::ranges::sort(named);
  for (const Node* node : nodes) {
    if (node->hasBody() && node->cause == node && !std::ranges::binary_search(named, node)) {
      verdicts.otherProblems.push_back(problemOf(*node));
    }
  }
  return verdicts;
}

}  // namespace

Verdicts judge(const std::vector<const ptx::Program*>& programs) {
  Graph graph;
  std::vector<Node*> nodes;
  for (const ptx::Program* program : programs) addNodes(*program, graph, nodes);
  parallelFor(nodes.size(), [&](std::size_t index) { check(*nodes[index]); });

  // Who uses whom takes a second parse, which only a failure outside a kernel calls for.
  const auto failsOthers = [](const Node* node) {
    return !node->failure.empty() && !node->isKernel();
  };
  if (std::ranges::any_of(nodes, failsOthers)) {
    parallelFor(nodes.size(), [&](std::size_t index) { findUses(*nodes[index], graph); });
  }
  spreadFailures(nodes);
  return summarise(nodes);
}

}  // namespace ocelot::tools
