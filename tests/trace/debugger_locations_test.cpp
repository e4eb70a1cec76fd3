#include <catch2/catch.hpp>

#include "trace/debugger/locations.h"

namespace ocelot::debugger {

TEST_CASE("a location loses the quotes around it, and keeps those in its path") {
  const auto plain = [](const char* text) { return CodeLocation::parse(text).text(); };
  CHECK(plain("/home/o'brien/k.cu:7") == "/home/o'brien/k.cu:7");
  CHECK(plain("\"/home/Zoë's work/k.cu:7\"") == "/home/Zoë's work/k.cu:7");
  CHECK(plain("'my kernel.cu':7") == "my kernel.cu:7");
  CHECK(plain("'k.cu':'ns::scan'") == "ns::scan");
  CHECK(plain("*'scan'+3") == "*scan+3");
}

}  // namespace ocelot::debugger
