// Text for files that programs read. Whatever it holds, it stays text there.
#pragma once

#include <string>
#include <string_view>

namespace ocelot {

// What a spreadsheet would take for a formula gets an apostrophe before it.
std::string csvField(std::string_view text);
// With its quotes. A byte that is not UTF-8 becomes U+FFFD.
std::string jsonString(std::string_view text);
// For an element or an attribute. A byte that XML cannot hold becomes a question mark.
std::string xmlText(std::string_view text);

}  // namespace ocelot
