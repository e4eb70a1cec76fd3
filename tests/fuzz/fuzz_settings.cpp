// A configure.ocelot, or a file of suppressions, is read or refused. Each setting that is read must
// reach a child process unchanged.
#include <cstdint>
#include <cstdlib>

#include "support/configuration_file.h"
#include "support/diagnostics.h"
#include "support/relaxed_json.h"
#include "support/suppressions.h"

using namespace ocelot;

namespace {

void tryConfiguration(std::string_view text) {
  Request request;
  try {
    applyConfigurationText(text, "input", request);
  } catch (const Error&) {
    return;
  }
  for (const Option& option : options()) {
    if (option.get == nullptr) continue;
    const std::string value = option.get(request.configuration);
    static const Configuration defaults;
    if (value == option.get(defaults)) continue;
    const relaxed_json::Document exported =
        relaxed_json::parse("key:" + relaxed_json::quoted(value), "exported");
    Request child;
    option.set(child, exported.root.children.at(0).text);
    if (option.get(child.configuration) != value) std::abort();
  }
}

void trySuppressions(std::string_view text) {
  const Finding finding{.kind = "race",
                        .locations = {{.file = "/src/scan.cu", .line = 12}},
                        .kernel = "_ZN2ns4scanIiEEvPT_"};
  try {
    for (const Suppression& rule : parseSuppressions(text, "input")) rule.matches(finding);
  } catch (const Error&) {
    // Refused.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  tryConfiguration(text);
  trySuppressions(text);
  return 0;
}
