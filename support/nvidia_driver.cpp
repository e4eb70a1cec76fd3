#include "support/nvidia_driver.h"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <string_view>

#include "support/files.h"

namespace ocelot {
namespace {

constexpr std::string_view kUsualFolders =
    "/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib:/usr/local/nvidia/lib64:/usr/lib/wsl/lib:";

// A driver's name leads to a file with its version, such as libcuda.so.580.65. Neither Ocelot's
// library nor the toolkit's stub has one.
std::string driverIn(std::string_view folder) {
  char real[PATH_MAX];
  if (realpath((std::string(folder) + "/libcuda.so.1").c_str(), real) == nullptr) return {};
  const std::string_view path = real, name = path.substr(path.rfind('/'));
  return std::ranges::count(name, '.') > 2 || path.starts_with("/usr/lib/wsl/") ? real : "";
}

}  // namespace

std::string findNvidiaDriver() {
  if (const char* const named = secure_getenv("OCELOT_NVIDIA_DRIVER")) {
    return isRegularFile(named) ? absolutePath(named) : "";
  }
  const char* const first = secure_getenv("LD_LIBRARY_PATH");
  const std::string folders =
      std::string(first != nullptr ? first : "") + ':' + std::string(kUsualFolders);
  for (std::size_t begin = 0, end = 0; begin < folders.size(); begin = end + 1) {
    end = folders.find(':', begin);
    std::string driver =
        end > begin ? driverIn(std::string_view(folders).substr(begin, end - begin)) : "";
    if (!driver.empty()) return driver;
  }
  return {};
}

}  // namespace ocelot
