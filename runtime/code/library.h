// Code that belongs to no context. Each context that uses it gets a module of its own.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/code/module.h"

namespace ocelot::runtime {

class Context;
class LibraryKernel;

// Thread-safe.
class Library final : public Handled<Library, CUlibrary> {
 public:
  // Gives the texts each time that a context needs them. Throws ptx::NoPtxError or Error.
  using Source = std::function<std::vector<ptx::PtxText>()>;

  // `kernelNames` may be left empty if nobody can ask for the list.
  explicit Library(Source source, std::vector<std::string> kernelNames = {});

  const std::vector<std::string>& kernelNames() const { return kernelNames_; }
  // Loads nothing, and so does not know whether the kernel exists.
  std::shared_ptr<LibraryKernel> kernel(const std::string& name);
  // `neededFor` names the kernel or variable, for the message if it cannot be loaded.
  std::shared_ptr<Module> moduleIn(Context& user, std::string_view neededFor);
  // Null if the context has not needed it yet.
  std::shared_ptr<Module> loadedIn(Context& user);

  // The host reaches a __managed__ variable through a pointer, which is set when it is loaded.
  void addManagedVariable(void** hostPointer, std::string name);

  void unload();

 private:
  struct ManagedVariable {
    void** hostPointer;
    std::string name;
  };

  std::vector<ptx::PtxText> readTexts(std::string_view neededFor) const;
  void bindManagedVariables() const;

  const Source source_;
  const std::vector<std::string> kernelNames_;

  std::mutex mutex_;
  std::map<std::uint64_t, std::weak_ptr<Module>> modules_;  // By Context::life.
  std::map<std::string, std::shared_ptr<LibraryKernel>> kernels_;
  std::vector<ManagedVariable> managedVariables_;
  std::shared_ptr<Module> managedBy_;  // Holds them for all contexts, and outlives its own.
};

// Thread-safe.
class LibraryKernel final : public Handled<LibraryKernel, CUkernel> {
 public:
  LibraryKernel(std::weak_ptr<Library> library, std::string name)
      : library_(std::move(library)), name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  std::shared_ptr<Library> library() const;
  std::shared_ptr<Function> functionIn(Context& context);

  std::atomic<const void*> hostFunction = nullptr;  // If nvcc registered one.

 private:
  const std::weak_ptr<Library> library_;
  const std::string name_;

  std::mutex mutex_;
  std::uint64_t lastLife_ = 0;
  std::weak_ptr<Function> lastFunction_;
};

}  // namespace ocelot::runtime
