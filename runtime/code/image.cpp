#include "runtime/code/image.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "ptx/program.h"
#include "runtime/properties.h"
#include "support/text.h"

namespace ocelot::runtime {
namespace {

// A packed image is this mark, then each text behind a separator. It ends in its only NUL.
constexpr std::string_view kPackMark = "\177Ocelot linked PTX 1";
constexpr char kPackSeparator = '\036';
// Marks the texts that were given bare.
constexpr std::string_view kBareName = "PTX";
// Minor versions that are newer than ours are accepted, and so is the next major one.
constexpr unsigned kNewestMajorVersion = 10;

bool isContainer(const char* image) {
  constexpr const char* kMagics[] = {"\177ELF", "\x50\xed\x55\xba", "\xb1\x43\x62\x46", "!<ar"};
  return std::ranges::any_of(kMagics,
                             [&](const char* magic) { return std::strncmp(image, magic, 4) == 0; });
}

Texts unpack(std::string_view image) {
  Texts texts;
  for (std::size_t at = image.find(kPackSeparator); at != std::string_view::npos;) {
    const std::size_t next = image.find(kPackSeparator, at + 1);
    texts.push_back({fmt::format("linked input {}", texts.size() + 1),
                     std::string(image.substr(at + 1, next - at - 1))});
    at = next;
  }
  return texts;
}

Texts readText(std::string_view text, const JitOptions& options) {
  if (text.starts_with(kPackMark)) return unpack(text);
  if (text.find(".version") == std::string_view::npos) {
    options.refuse(CUDA_ERROR_INVALID_IMAGE, "the image is neither PTX, a fatbin nor a cubin");
  }
  return {{std::string(kBareName), std::string(text)}};
}

template <class Extract>
Texts readContainer(const JitOptions& options, const Extract& extract) {
  try {
    return extract();
  } catch (const ptx::NoPtxError& error) {
    options.refuse(CUDA_ERROR_NO_BINARY_FOR_GPU, error.what());
  } catch (const Error& error) {
    options.refuse(CUDA_ERROR_INVALID_IMAGE, error.what());
  }
}

// The device supplies these.
bool isSystemName(std::string_view name) {
  return name == "vprintf" || name == "malloc" || name == "free" || name.starts_with("__") ||
         name.starts_with("cuda");
}

bool isDefined(const ptx::Program& program, std::uint32_t unit, const std::string& name) {
  const std::optional<ptx::Definition> found = program.resolve(unit, name);
  if (!found) return false;
  const ptx::Module& module = *program.modules()[found->module];
  if (found->kind == ptx::Definition::Kind::Function) {
    return module.functions()[found->index].hasBody;
  }
  const ptx::Variable& variable = module.variables()[found->index];
  return variable.linkage != ptx::Linkage::Extern || variable.space == ptx::Space::Shared;
}

void checkBare(const ptx::Program& program, std::uint32_t unit, const JitOptions& options) {
  const ptx::Module& module = *program.modules()[unit];
  const ptx::Header& header = module.header();
  if (header.major > kNewestMajorVersion) {
    options.refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
                   fmt::format("PTX version {}.{} is too new", header.major, header.minor));
  }
  if (header.architecture > computeCapability()) {
    throw Error(fmt::format("the PTX is for sm_{}, and the device is sm_{}", header.architecture,
                            computeCapability()));
  }
  for (std::size_t i = 0; i < module.functions().size(); ++i) {
    if (!module.functions()[i].hasBody) continue;
    for (const std::string& name : module.parseBody(i).symbols) {
      if (isSystemName(name) || isDefined(program, unit, name)) continue;
      throw Error(fmt::format("{} uses {}, which is not defined",
                              demangle(module.functions()[i].name), demangle(name)));
    }
  }
}

}  // namespace

JitOptions::JitOptions(unsigned count, const CUjit_option* options, void** values) {
  require(count == 0 || (options != nullptr && values != nullptr));
  char* infoLog = nullptr;
  std::size_t infoLogBytes = 0;
  for (unsigned i = 0; i < count; ++i) {
    require(static_cast<unsigned>(options[i]) < CU_JIT_NUM_OPTIONS);
    const auto number = static_cast<unsigned>(addressOf(values[i]));
    switch (options[i]) {
      case CU_JIT_INFO_LOG_BUFFER: infoLog = static_cast<char*>(values[i]); break;
      case CU_JIT_ERROR_LOG_BUFFER: errorLog_ = static_cast<char*>(values[i]); break;
      case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES:
        infoLogBytes = number;
        values[i] = nullptr;
        break;
      case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES:
        errorLogBytes_ = number;
        errorLogUsed_ = &values[i];
        values[i] = nullptr;
        break;
      case CU_JIT_WALL_TIME: values[i] = nullptr; break;
      default: break;
    }
  }
  if (infoLog != nullptr && infoLogBytes > 0) infoLog[0] = '\0';
  if (errorLog_ != nullptr && errorLogBytes_ > 0) errorLog_[0] = '\0';
}

void JitOptions::refuse(CUresult status, const std::string& reason) const {
  if (errorLog_ != nullptr && errorLogBytes_ > 0) {
    const std::size_t length = reason.copy(errorLog_, errorLogBytes_ - 1);
    errorLog_[length] = '\0';
    *errorLogUsed_ = pointerTo(length);
  }
  fail(status, "cannot load device code: " + reason);
}

Texts readImage(const void* image, const JitOptions& options) {
  const char* const text = &required(static_cast<const char*>(image));
  if (!isContainer(text)) return readText(text, options);
  return readContainer(options, [&] { return ptx::extractFromImage(image, computeCapability()); });
}

Texts readImage(std::span<const std::byte> image, const std::string& name,
                const JitOptions& options) {
  const std::string_view text(reinterpret_cast<const char*>(image.data()), image.size());
  if (!isContainer(std::string(text.substr(0, 4)).c_str())) {
    return readText(asUtf8(text).c_str(), options);
  }
  return readContainer(options, [&] {
    Texts all;
    for (Texts& program : ptx::extractFromFile(image, name, computeCapability())) {
      std::ranges::move(program, std::back_inserter(all));
    }
    return all;
  });
}

Texts readImageFile(const char* path, const JitOptions& options) {
  std::ifstream file(&required(path), std::ios::binary);
  require(file.is_open(), CUDA_ERROR_FILE_NOT_FOUND);
  std::ostringstream stream;
  stream << file.rdbuf();
  const std::string contents = std::move(stream).str();
  return readImage(std::as_bytes(std::span(contents)), path, options);
}

std::vector<std::string> checkLink(const Texts& texts, const JitOptions& options) {
  try {
    std::vector<std::shared_ptr<const ptx::Module>> modules;
    std::vector<std::string> kernels;
    for (const ptx::PtxText& text : texts) {
      modules.push_back(std::make_shared<ptx::Module>(text.text, text.name));
      for (const ptx::Function& function : modules.back()->functions()) {
        if (function.isKernel && function.hasBody) kernels.push_back(function.name);
      }
    }
    const ptx::Program program(std::move(modules));
    for (std::uint32_t unit = 0; unit < texts.size(); ++unit) {
      if (texts[unit].name == kBareName) checkBare(program, unit, options);
    }
    std::ranges::sort(kernels);
    kernels.erase(std::ranges::unique(kernels).begin(), kernels.end());
    return kernels;
  } catch (const Error& error) {
    options.refuse(CUDA_ERROR_INVALID_PTX, error.what());
  }
}

std::string packImage(const Texts& texts) {
  std::string image(kPackMark);
  for (const ptx::PtxText& text : texts) {
    image += kPackSeparator;
    // Only a comment or a file's name can hold the separator.
    std::ranges::replace_copy(text.text, std::back_inserter(image), kPackSeparator, ' ');
  }
  return image;
}

}  // namespace ocelot::runtime
