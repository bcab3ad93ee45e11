#include "conformance/adapters/host/library.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <algorithm>
#include <cstring>
#include <list>
#include <sstream>

#include "conformance/adapters/compiler.h"
#include "conformance/adapters/engine.h"
#include "conformance/errors.h"
#include "conformance/files/files.h"
#include "conformance/worker/memory_file.h"

namespace ulpine {
namespace {

namespace fs = std::filesystem;

bool isLibrary(const fs::path& source) { return extensionOf(source) == ".so"; }

std::vector<std::string> commandFor(const Pass& pass) {
  const bool cpp = std::ranges::any_of(
      pass.sources, [](auto& s) { return !isLibrary(s) && s.extension() != ".c"; });
  const char* chosen = std::getenv(cpp ? "CXX" : "CC");
  std::vector<std::string> command;
  std::istringstream words(chosen && *chosen ? chosen : cpp ? "c++" : "cc");
  for (std::string word; words >> word;) command.push_back(word);
  // -Bsymbolic keeps a kernel's own `step` or `dot` from resolving to another library's.
  command.insert(command.end(),
                 {"-shared", "-fPIC", "-pthread", "-Wl,--no-undefined", "-Wl,-Bsymbolic"});
  if (cpp) command.emplace_back("-std=gnu++20");
  const auto flags = pass.flags.value_or(std::vector<std::string>{"-O2", "-ffp-contract=off"});
  command.insert(command.end(), flags.begin(), flags.end());
  addPreprocessorFlags(pass, command);
  for (const fs::path& source : pass.sources) {
    // The C++ driver would take a .c file for C++.
    command.insert(command.end(), {"-x", source.extension() == ".c" ? "c" : "none"});
    command.push_back(asOperand(isLibrary(source) ? fs::absolute(source) : source));
    if (isLibrary(source))
      command.push_back("-Wl,-rpath," + plainNameOf(fs::absolute(source).parent_path()));
  }
  for (const std::string& name : pass.link) command.push_back("-l" + name);
  command.emplace_back("-lm");
  return command;
}

template <class T>
T readAt(const std::string& image, std::size_t offset) {
  T value{};
  if (offset > image.size() || image.size() - offset < sizeof value)
    throw InputError("the library is truncated");
  std::memcpy(&value, image.data() + offset, sizeof value);
  return value;
}

/// The loader can look a name up, but cannot list them.
std::vector<std::string> definedFunctions(const std::string& image) {
  const auto header = readAt<ElfW(Ehdr)>(image, 0);
  const auto section = [&](std::size_t i) {
    return readAt<ElfW(Shdr)>(image, header.e_shoff + i * sizeof(ElfW(Shdr)));
  };
  std::vector<std::string> names;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const auto table = section(i);
    for (std::size_t at = 0; table.sh_type == SHT_DYNSYM && at < table.sh_size;
         at += sizeof(ElfW(Sym))) {
      const auto symbol = readAt<ElfW(Sym)>(image, table.sh_offset + at);
      const int kind = ELF64_ST_TYPE(symbol.st_info);
      if (symbol.st_shndx == SHN_UNDEF || (kind != STT_FUNC && kind != STT_GNU_IFUNC)) continue;
      names.emplace_back(&image.at(section(table.sh_link).sh_offset + symbol.st_name));
    }
  }
  return names;
}

std::string plainName(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  if (!demangled) return symbol;
  const std::string name(demangled.get(), std::strcspn(demangled.get(), "("));
  // A template's name has its return type.
  return name.starts_with("void ") ? name.substr(5) : name;
}

Library load(const std::string& path, const std::string& shownAs) {
  constexpr std::size_t mostBytes = std::size_t{1} << 32;
  const std::string image = readFile(path, mostBytes);
  if (!image.starts_with(ELFMAG)) throw InputError(shownAs + " is not a shared library");
  // Before the loader sees it, since a truncated library makes the loader crash.
  const auto symbols = definedFunctions(image);
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw InputError(fmt::format("cannot load {}: {}", shownAs, dlerror()));
  // A library that needs a device can say that there is none, which is not a fault.
  if (auto* ask = reinterpret_cast<const char* (*)()>(dlsym(handle, "ulpine_unavailable"))) {
    if (const char* why = ask()) throw Unavailable(why);
  }
  Library library;
  for (const std::string& symbol : symbols) {
    if (void* address = dlsym(handle, symbol.c_str()))
      library.functions.emplace(plainName(symbol), address);
  }
  return library;
}

}  // namespace

const Library& loadLibrary(const Pass& pass) {
  static std::map<std::vector<std::string>, Library> loaded;
  // The loader knows a library by its path, so each keeps its descriptor.
  static std::list<MemoryFile> images;
  const auto command = commandFor(pass);
  if (loaded.contains(command)) return loaded.at(command);
  const fs::path& first = pass.sources.front();
  if (pass.sources.size() == 1 && isLibrary(first))
    return loaded[command] = load(fs::absolute(first), first);
  for (const fs::path& source : pass.sources) {
    if (!isLibrary(source)) readSource(source);  // It names UTF-16, which a compiler does not.
  }
  const MemoryFile& image = images.emplace_back(compile(command, "g++"));
  Library& library = loaded[command] = load(MemoryFile::pathOf(image.descriptor()), first);
  library.compiled = pass.link.empty() && std::ranges::none_of(pass.sources, isLibrary);
  return library;
}

}  // namespace ulpine
