#pragma once

#include "ptx/function.h"
#include "ptx/outline.h"
#include "ptx/syntax/index.h"
#include "ptx/syntax/scanner.h"

namespace ocelot::ptx::syntax {

// Starts at the opening brace. `outline` may be null.
Body parseBody(Scanner& scanner, const Index& module, const Function& function, Outline* outline);

}  // namespace ocelot::ptx::syntax
