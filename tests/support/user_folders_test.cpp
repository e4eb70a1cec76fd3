#include "support/user_folders.h"

#include <catch2/catch.hpp>

#include "tests/support/sandbox.h"

namespace ocelot::test {
namespace {

// The cache folder and the state folder, with a bar between them. Null leaves a variable unset.
std::string foldersWith(const char* home, const char* cache, const char* state) {
  const Sandbox box;
  box.run([&] {
    for (const auto& [name, value] :
         {std::pair{"HOME", home}, {"XDG_CACHE_HOME", cache}, {"XDG_STATE_HOME", state}}) {
      unsetenv(name);
      if (value != nullptr) setenv(name, value, 1);
    }
    writeFile("folders", userCacheFolder() + '|' + userStateFolder());
    return 0;
  });
  return box.read("folders");
}

TEST_CASE("each of the user's folders has a variable that comes before HOME") {
  CHECK(foldersWith("/h", "/c", nullptr) == "/c/ocelot|/h/.local/state/ocelot");
  CHECK(foldersWith("/h", nullptr, "/s") == "/h/.cache/ocelot|/s/ocelot");
}

TEST_CASE("a variable that is unset, empty or relative names none of the user's folders") {
  for (const char* useless : std::initializer_list<const char*>{nullptr, "", ".", "a/b"}) {
    CHECK(foldersWith("/h", useless, useless) == "/h/.cache/ocelot|/h/.local/state/ocelot");
    CHECK(foldersWith(useless, "/c", "/s") == "/c/ocelot|/s/ocelot");
    CHECK(foldersWith(useless, useless, useless) == "|");
  }
}

}  // namespace
}  // namespace ocelot::test
