// Continuing a prompt.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "conformance/model/checkpoint/checkpoint.h"
#include "conformance/model/decoder.h"
#include "conformance/targets/devices/device.h"

namespace ulpine {

struct GenerateOptions {
  std::size_t tokens = 32;
  Sampling sampling;
  std::uint64_t seed = 0;
  /// If not empty, receives the prompt's `tokens` and their `logits` as safetensors.
  std::filesystem::path logitsFile;
};

enum class Ending { asked, endToken, contextFull };

/// Runs on `device`, or on the oracle if that is null. Hands `print` UTF-8 as it is drawn.
Ending generate(const Checkpoint& checkpoint, Device* device, const GenerateOptions& options,
                const std::function<void(const std::string&)>& print);

}  // namespace ulpine
