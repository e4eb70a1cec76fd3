// A plugin for clang-tidy. Without it, every check searches all of the standard library in each
// source, which takes most of the time, and what it finds there is thrown away.
#include <clang-tidy/ClangTidyCheck.h>
#include <clang-tidy/ClangTidyModule.h>
#include <clang-tidy/ClangTidyModuleRegistry.h>

#include <vector>

namespace {

using namespace clang;

class OwnCodeOnly final : public tidy::ClangTidyCheck {
 public:
  using ClangTidyCheck::ClangTidyCheck;

  // The unit itself is matched before anything in it is visited.
  void registerMatchers(ast_matchers::MatchFinder* finder) override {
    finder->addMatcher(ast_matchers::translationUnitDecl(), this);
  }

  void check(const ast_matchers::MatchFinder::MatchResult& result) override {
    std::vector<Decl*> own;
    for (Decl* declaration : result.Context->getTranslationUnitDecl()->decls()) {
      const SourceLocation place = declaration->getLocation();
      if (place.isValid() && !result.SourceManager->isInSystemHeader(place))
        own.push_back(declaration);
    }
    result.Context->setTraversalScope(own);
  }
};

class Module final : public tidy::ClangTidyModule {
  void addCheckFactories(tidy::ClangTidyCheckFactories& checks) override {
    checks.registerCheck<OwnCodeOnly>("ocelot-own-code-only");
  }
};

const tidy::ClangTidyModuleRegistry::Add<Module> kRegistration("ocelot", "Skips system headers");

}  // namespace
