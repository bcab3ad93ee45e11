// What a device may say of itself. Anything else is a field that was never set, or was overwritten.
#pragma once

#include <cmath>

#include "conformance/targets/devices/device.h"

namespace ulpine {

/// In bytes. The judge pads every operand by as much.
inline constexpr std::size_t maxAlignment = 1 << 16;

inline bool isPlausible(const DeviceInfo& info) {
  return info.alignment >= 1 && info.alignment <= maxAlignment && info.subgroupSize >= 1 &&
         info.patience > 0 && std::isfinite(info.patience);
}

inline bool isPlausible(const Claim& claim) {
  return claim.maxUlp >= 0 && std::isfinite(claim.maxUlp);
}

}  // namespace ulpine
