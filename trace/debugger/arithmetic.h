// C's conversions and operators on values. They throw Error for operands that C would refuse.
#pragma once

#include <string_view>

#include "trace/debugger/value.h"

namespace ocelot::debugger {

Value parseNumber(std::string_view text);

Value addressOf(const Value& value);
// An array becomes a pointer to its first element.
Value decayed(const Value& value);
Value converted(const Value& value, Type type);
bool isTrue(const Value& value);

Value applyUnary(std::string_view operation, const Value& value);
// Not for && and ||, which may skip their right operands.
Value applyBinary(std::string_view operation, const Value& left, const Value& right);

}  // namespace ocelot::debugger
