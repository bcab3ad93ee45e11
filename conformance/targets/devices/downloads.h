// Fetching several regions at once, which saves a device in a worker a round trip for each.
#pragma once

#include <span>

#include "conformance/targets/devices/device.h"

namespace ulpine {

struct Download {
  Region from;
  std::byte* to;
};

/// A second base for a device that can do better than one call at a time.
class BatchesDownloads {
 public:
  virtual ~BatchesDownloads() = default;
  virtual void finishAndDownload(std::span<const Download> downloads) = 0;
};

/// `finish`, then each `download`.
inline void finishAndDownload(Device& device, std::span<const Download> downloads) {
  if (auto* batching = dynamic_cast<BatchesDownloads*>(&device)) {
    return batching->finishAndDownload(downloads);
  }
  device.finish();
  for (const auto& [from, to] : downloads) device.download(from, to);
}

}  // namespace ulpine
