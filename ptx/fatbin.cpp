#include "ptx/fatbin.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "ptx/container/cubin.h"
#include "ptx/container/elf.h"
#include "ptx/container/entry.h"
#include "ptx/limits.h"
#include "support/text.h"

namespace ocelot::ptx {
namespace {

using namespace container;
using Texts = std::vector<PtxText>;

constexpr std::string_view kWrapperMagic = "\xb1\x43\x62\x46";
// A cubin has such a section for each function, and for each kernel.
constexpr std::string_view kCodePrefix = ".text.", kKernelPrefix = ".nv.constant0.";

struct Wrapper {
  static constexpr std::uint32_t kLinked = 2;

  std::uint32_t magic, version;
  const void* fatbin;
  const void* const* objects;  // Of a linked program; ends in null.
};

// What a fatbin or a cubin gave.
struct Unit {
  Texts texts;
  // If it has device code but no PTX: the name of a function there, or else an empty one.
  std::optional<std::string> machineCode;
};

std::string subjectOf(const std::string& function) {
  return function.empty() ? "device code" : demangle(function);
}

std::string noPtxMessage(const std::string& function) {
  return fmt::format(
      "{} is there as machine code only, and Ocelot needs PTX: compile it with -arch=sm_90 or add "
      "-gencode arch=compute_90,code=compute_90 (nvcc), or --cuda-include-ptx=all (clang); "
      "a cubin keeps its PTX with -lineinfo",
      subjectOf(function));
}

// A bare cubin in memory usually comes from a compiler that ran inside some program.
std::string bareCubinMessage(const std::string& function) {
  return fmt::format(
      "{} is in a cubin with no PTX, and Ocelot needs PTX: compile it with -lineinfo. `ocelot run` "
      "does that for kernels that are compiled while it runs, so if this one was cached by a run "
      "without Ocelot, empty that cache (~/.cache/pycuda for PyCUDA, __pycache__ for Numba)",
      subjectOf(function));
}

Texts textsOf(Unit unit) {
  if (unit.machineCode) throw NoPtxError(noPtxMessage(*unit.machineCode));
  return std::move(unit.texts);
}

void append(Texts& texts, Texts more) { std::ranges::move(more, std::back_inserter(texts)); }

// Lower is better: ours, then older ones, then newer ones. Only our own `a` features are ours.
std::pair<std::uint64_t, bool> distanceOf(const Entry& entry, unsigned ours) {
  const std::uint32_t architecture = entry.header.architecture;
  const bool specific = entry.header.flags & EntryHeader::kArchitectureSpecific;
  return {architecture <= ours ? ours - architecture : architecture,
          specific != (architecture == ours)};
}

class Extractor {
 public:
  // The texts are named after `origin`, and numbered.
  Extractor(std::string origin, unsigned architecture)
      : origin_(std::move(origin)), architecture_(architecture) {}

  const Entry* best(const Fatbin& fatbin, std::uint16_t kind) const {
    const Entry* best = nullptr;
    for (const Entry& entry : fatbin) {
      if (entry.header.kind != kind) continue;
      if (!best || distanceOf(entry, architecture_) < distanceOf(*best, architecture_)) {
        best = &entry;
      }
    }
    return best;
  }

  Unit fromFatbin(const Fatbin& fatbin) {
    if (const Entry* ptx = best(fatbin, EntryHeader::kPtx)) {
      std::string text = decompress(*ptx);
      text.resize(std::min(text.find('\0'), text.size()));
      Unit unit;
      unit.texts.push_back(named(std::move(text)));
      return unit;
    }
    if (const Entry* cubin = best(fatbin, EntryHeader::kCubin)) {
      const std::string plain = decompress(*cubin);
      count(plain.size());
      return fromCubin(Bytes(plain));
    }
    return fatbin.empty() ? Unit{} : Unit{.machineCode = ""};
  }

  Unit fromCubin(Bytes cubin) {
    if (!cubin.startsWith(kElfMagic)) throw Error("corrupt fatbin: its machine code is not ELF");
    Unit unit;
    const std::vector<Section> sections = sectionsOf(cubin);
    for (std::string& text : embeddedPtx(sections)) unit.texts.push_back(named(std::move(text)));
    if (!unit.texts.empty()) return unit;
    for (const auto& [name, contents] : sections) {
      if (name.starts_with(kCodePrefix)) {
        unit.machineCode = name.substr(kCodePrefix.size());
      } else if (name.starts_with(".nv.global") && !unit.machineCode) {
        unit.machineCode = "";
      }
    }
    return unit;
  }

  // An object with no PTX fails only the kernels that need it.
  Texts fromObjects(const void* const* objects) {
    Texts texts;
    std::optional<std::string> machineCode;
    for (; *objects; ++objects) {
      Unit unit = fromFatbin(readFatbin(Bytes::unbounded(*objects)));
      append(texts, std::move(unit.texts));
      if (unit.machineCode) machineCode = unit.machineCode;
    }
    if (machineCode && texts.empty()) throw NoPtxError(noPtxMessage(*machineCode));
    if (machineCode) printWarning(noPtxMessage(*machineCode));
    return texts;
  }

 private:
  void count(std::uint64_t bytes) {
    if ((unpackedBytes_ += bytes) > kMostUnpackedBytes) {
      throw Error(fmt::format("its device code is larger than the limit of {} GiB",
                              kMostUnpackedBytes >> 30));
    }
  }

  PtxText named(std::string text) {
    count(text.size());
    return {fmt::format("{}(PTX {})", origin_, ++texts_), std::move(text)};
  }

  std::string origin_;
  unsigned architecture_;
  unsigned texts_ = 0;
  std::uint64_t unpackedBytes_ = 0;
};

class FileReader {
 public:
  FileReader(const std::string& name, unsigned architecture)
      : name_(name), extractor_(name, architecture) {}

  std::vector<Texts> read(Bytes file) {
    if (file.startsWith(kFatbinMagic)) {
      addFatbins(file);
    } else if (file.startsWith(kElfMagic)) {
      addElf(file);
    } else if (file.startsWith(kArchiveMagic)) {
      for (const Bytes& member : membersOf(file)) {
        if (member.startsWith(kElfMagic)) addElf(member);
      }
    } else {
      programs_.emplace_back().push_back({name_, asUtf8(file.view())});
    }
    if (!relocatable_.empty()) programs_.push_back(std::move(relocatable_));
    if (programs_.empty()) throw Error("it has no CUDA device code");
    return std::move(programs_);
  }

 private:
  void add(Unit unit) {
    Texts texts = textsOf(std::move(unit));
    if (!texts.empty()) programs_.push_back(std::move(texts));
  }

  void addElf(Bytes elf) {
    if (isCubin(elf)) return add(extractor_.fromCubin(elf));
    const std::vector<Section> sections = sectionsOf(elf);
    for (const auto& [name, contents] : sections) {
      if (name != "__nv_relfatbin") continue;
      for (const Fatbin& fatbin : readFatbins(contents)) {
        append(relocatable_, textsOf(extractor_.fromFatbin(fatbin)));
      }
    }
    for (const auto& [name, contents] : sections) {
      if (name == ".nv_fatbin") addFatbins(contents);
    }
  }

  void addFatbins(Bytes bytes) {
    for (const Fatbin& fatbin : readFatbins(bytes)) {
      if (!isLinkedFromRelocatable(fatbin)) add(extractor_.fromFatbin(fatbin));
    }
  }

  // The device linker's output repeats the relocatable objects, as machine code alone.
  bool isLinkedFromRelocatable(const Fatbin& fatbin) const {
    const Entry* const cubin = extractor_.best(fatbin, EntryHeader::kCubin);
    if (relocatable_.empty() || !cubin || extractor_.best(fatbin, EntryHeader::kPtx)) return false;
    const std::string plain = decompress(*cubin);
    for (const Section& section : sectionsOf(Bytes(plain))) {
      if (!section.name.starts_with(kKernelPrefix)) continue;
      return std::ranges::any_of(relocatable_, [&](const PtxText& object) {
        return object.text.find(section.name.substr(kKernelPrefix.size())) != std::string::npos;
      });
    }
    return true;
  }

  const std::string& name_;
  Extractor extractor_;
  std::vector<Texts> programs_;
  Texts relocatable_;
};

}  // namespace

std::vector<PtxText> extractFromImage(const void* image, unsigned architecture) {
  if (!image) throw Error("the image is a null pointer");
  Extractor extractor("image", architecture);
  const Bytes bytes = Bytes::unbounded(image);
  if (bytes.startsWith(kWrapperMagic)) {
    const auto wrapper = bytes.read<Wrapper>(0, "the fatbin's wrapper");
    if (wrapper.version == Wrapper::kLinked && wrapper.objects && *wrapper.objects) {
      return extractor.fromObjects(wrapper.objects);
    }
    if (!wrapper.fatbin) throw Error("corrupt fatbin: its wrapper points nowhere");
    return textsOf(extractor.fromFatbin(readFatbin(Bytes::unbounded(wrapper.fatbin))));
  }
  if (bytes.startsWith(kFatbinMagic)) return textsOf(extractor.fromFatbin(readFatbin(bytes)));
  if (bytes.startsWith(kElfMagic)) {
    if (!isCubin(bytes)) throw Error("the image is an ELF file for the host, not a cubin");
    Unit unit = extractor.fromCubin(bytes);
    if (unit.machineCode) throw NoPtxError(bareCubinMessage(*unit.machineCode));
    return std::move(unit.texts);
  }
  Texts texts;
  texts.push_back({"PTX", static_cast<const char*>(image)});
  return texts;
}

std::vector<std::vector<PtxText>> extractFromFile(std::span<const std::byte> contents,
                                                  const std::string& name, unsigned architecture) {
  try {
    return FileReader(name, architecture)
        .read(Bytes({reinterpret_cast<const char*>(contents.data()), contents.size()}));
  } catch (const NoPtxError& error) {
    throw NoPtxError(fmt::format("{}: {}", name, error.what()));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace ocelot::ptx
