// The safetensors format: a 64-bit little-endian length, a JSON header of that length, then the
// tensors' bytes, which the header must account for with no gap or overlap.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <string>

#include "conformance/data/tensor.h"

namespace ulpine {

inline constexpr std::uint64_t maxTensorBytes = std::uint64_t(1) << 32;

struct Safetensors {
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> metadata;
  /// By name, the dtype ("BOOL", "I64") of each tensor read that no `Type` holds. Never written.
  std::map<std::string, std::string> skipped;
  /// Written as BOOL, true where not zero. Never read.
  std::map<std::string, Tensor> masks;
};

/// Checks the whole header, under json.h's limits, before it allocates any tensor.
/// Throws InputError, with the file's name and the cause.
Safetensors readSafetensors(const std::filesystem::path& path);
Safetensors readSafetensors(std::istream& stream, const std::string& name);

/// The same contents give the same bytes. The file is whole or absent.
void writeSafetensors(const std::filesystem::path& path, const Safetensors& contents);

}  // namespace ulpine
