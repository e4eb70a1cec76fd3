#include "ptx/debug/types.h"

namespace ocelot::ptx::debug {
namespace {

using enum DataType::Kind;

std::string joined(std::string left, const std::string& right) {
  return right.empty() ? left : std::move(left) + ' ' + right;
}

// A declaration of `inner`, which is the part that C writes round the name.
std::string declare(const TypeTable& types, TypeId id, const std::string& inner) {
  const DataType& type = types[id];
  const DataType& target = types[type.target];
  if (type.holdsAddress()) {
    const std::string starred = (type.kind == Pointer     ? "*"
                                 : type.kind == Reference ? "&"
                                                          : "&&") +
                                inner;
    const bool binds = target.kind == Array || target.kind == Function;
    return declare(types, type.target, binds ? '(' + starred + ')' : starred);
  }
  if (type.kind == Array) {
    const std::string count = type.count != 0 ? std::to_string(type.count) : "";
    return declare(types, type.target, inner + '[' + count + ']');
  }
  if (type.kind == Function) {
    std::string list;
    for (const TypeId parameter : type.parameters) {
      list += (list.empty() ? "" : ", ") + spelling(types, parameter);
    }
    return declare(types, type.target, inner + '(' + list + ')');
  }
  if (type.isAlias() && type.kind != Typedef) {
    const std::string word = type.kind == Const      ? "const"
                             : type.kind == Volatile ? "volatile"
                                                     : "__restrict__";
    return target.holdsAddress() ? declare(types, type.target, joined(' ' + word, inner))
                                 : joined(word, declare(types, type.target, inner));
  }
  const char* const unnamed = type.kind == Union  ? "union {...}"
                              : type.kind == Enum ? "enum {...}"
                                                  : "struct {...}";
  return joined(type.name.empty() ? unnamed : type.name, inner);
}

}  // namespace

TypeId stripped(const TypeTable& types, TypeId type) {
  while (types[type].isAlias()) type = types[type].target;
  return type;
}

std::string spelling(const TypeTable& types, TypeId type) { return declare(types, type, ""); }

}  // namespace ocelot::ptx::debug
