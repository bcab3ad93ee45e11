#include "conformance/adapters/load.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/adapters/engine.h"
#include "conformance/adapters/host/library.h"
#include "conformance/errors.h"
#include "conformance/files/names.h"
#include "conformance/worker/memory_file.h"

namespace ulpine {
namespace {

DeviceSource sourceOf(const Manifest& manifest) {
  return {[] { return std::vector<DeviceEntry>(1); },
          [manifest](const std::string& selector, unsigned /*threads*/) {
            return openManifest(manifest, selector);
          }};
}

/// The manifest that the default convention implies: one kernel for each function named OP_TYPE.
Manifest conventionalManifest(const std::filesystem::path& path, const Pass& file,
                              const Library& library) {
  Manifest manifest{path};
  std::vector<std::string> valid;
  for (const Op* op : catalogue()) {
    for (const Type type : storageTypes) {
      valid.push_back(fmt::format("{}_{}", op->name, nameOf(type)));
      if (!library.functions.contains(valid.back())) continue;
      Pass pass = conventionalPass(*op, file.where());
      pass.sources = file.sources;
      manifest.kernels.push_back({op, type, {pass}});
    }
  }
  std::string strays;
  for (const auto& [name, address] : library.functions) {
    const bool typed = name.ends_with("_f32") || name.ends_with("f16");
    if (std::ranges::count(valid, name) != 0 || (!typed && !manifest.kernels.empty())) continue;
    if (strays.size() < 1000) strays += "\n  " + unknownName("kernel", name, valid);
  }
  if (manifest.kernels.empty()) {
    throw InputError(
        fmt::format("{} exports no function named OP_TYPE, such as softmax_f32; for other "
                    "names, `ulpine init` drafts a manifest{}",
                    path.string(), strays));
  }
  if (!strays.empty()) {
    stashed("warned", [&] {  // Once, not for every worker.
      fmt::print(stderr, "ulpine: {} has functions that are not judged:{}\n", path.string(),
                 strays);
      return std::string();
    });
  }
  return manifest;
}

}  // namespace

DeviceSource loadTarget(const std::filesystem::path& path) {
  if (extensionOf(path) == ".toml") return sourceOf(readManifest(path));
  if (&EngineKind::of(path, path) != &EngineKind::of("host.c", "")) {
    throw InputError(
        fmt::format("{} needs a manifest, for its group counts; `ulpine init OP FILE` drafts one",
                    path.string()));
  }
  const Pass file{.sources = {path}, .lines = {{"", path}}};
  const Library& library = loadLibrary(file);
  const auto entry = library.functions.find("ulpine_backend_entry");
  if (entry == library.functions.end()) return sourceOf(conventionalManifest(path, file, library));
  const ulpine_backend* backend =
      reinterpret_cast<decltype(&ulpine_backend_entry)>(entry->second)();
  if (!backend) throw InputError(path.string() + ": ulpine_backend_entry gave no backend");
  return sourceOf(*backend);
}

}  // namespace ulpine
