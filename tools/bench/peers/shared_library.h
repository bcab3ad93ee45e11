// A peer's library, which is loaded only when a race needs it.
#pragma once

#include <dlfcn.h>
#include <fmt/core.h>
#include <string>

#include "conformance/data/errors.h"

namespace ulpine::bench {

/// Stays loaded, since its threads do.
class SharedLibrary {
 public:
  SharedLibrary(const std::string& path, const char* remedy)
      : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)), remedy_(remedy) {
    if (handle_ == nullptr) fail();
  }

  template <class Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr) fail();
    return reinterpret_cast<Function*>(symbol);
  }

  void setThreads(const char* setter, const char* getter, int threads) const {
    find<void(int)>(setter)(threads);
    if (const int got = find<int()>(getter)(); got != threads) {
      throw Unavailable(fmt::format(
          "it runs {0} of the {1} threads asked for; compare with --threads {0}", got, threads));
    }
  }

 private:
  [[noreturn]] void fail() const { throw Unavailable(fmt::format("{}; {}", dlerror(), remedy_)); }

  void* handle_;
  const char* remedy_;
};

}  // namespace ulpine::bench
