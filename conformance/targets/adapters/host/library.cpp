#include "conformance/targets/adapters/host/library.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <algorithm>
#include <cstring>
#include <list>
#include <set>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/data/files/sha256.h"
#include "conformance/targets/adapters/compiler.h"
#include "conformance/targets/adapters/engine.h"
#include "conformance/targets/adapters/host/build.h"
#include "conformance/targets/worker/memory_file.h"

namespace ulpine {
namespace {

namespace fs = std::filesystem;

bool isPrebuilt(const Pass& pass) {
  return pass.sources.size() == 1 && isLibrary(pass.sources.front());
}

void warnOfUnused(const Pass& pass, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (!pass.has(key)) continue;
    warnOnce(fmt::format("{}: `{}` does nothing to {}, which is compiled already", pass.where(key),
                         key, pass.sources.front().string()));
  }
}

std::set<fs::path> loadedLibraries() {
  std::set<fs::path> paths;
  const auto note = [](dl_phdr_info* library, std::size_t, void* all) {
    static_cast<std::set<fs::path>*>(all)->insert(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &paths);
  return paths;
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
  const auto earlier = loadedLibraries();
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw InputError(fmt::format("cannot load {}: {}", shownAs, dlerror()));
  // A library that needs a device can say that there is none, which is not a fault.
  if (auto* ask = reinterpret_cast<const char* (*)()>(dlsym(handle, "ulpine_unavailable"))) {
    if (const char* why = ask()) throw Unavailable(why);
  }
  Library library;
  for (const fs::path& file : loadedLibraries()) {
    if (!earlier.contains(file) && file != path) library.needed.push_back(file);
  }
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
  const fs::path& first = pass.sources.front();
  const auto command = isPrebuilt(pass) ? std::vector{first.string()} : buildCommand(pass);
  if (isPrebuilt(pass)) warnOfUnused(pass, {"include", "defines", "flags", "link"});
  if (loaded.contains(command)) return loaded.at(command);
  if (isPrebuilt(pass)) return loaded[command] = load(fs::absolute(first), first);
  const MemoryFile& image = images.emplace_back(compile(command, "g++"));
  Library& library = loaded[command] = load(MemoryFile::pathOf(image.descriptor()), first);
  library.compiled = pass.link.empty() && std::ranges::none_of(pass.sources, isLibrary);
  return library;
}

std::vector<Ingredient> traceLibrary(const Pass& pass) {
  auto ingredients = isPrebuilt(pass) ? std::vector<Ingredient>() : traceBuild(pass);
  // By name alone, since machines keep libraries in different places.
  for (const fs::path& file : loadLibrary(pass).needed)
    ingredients.push_back({"the library " + file.filename().string(), sha256OfFile(file)});
  return ingredients;
}

}  // namespace ulpine
