#pragma once

#include <span>

namespace ulpine::reference::math {

/// `expm1` of each element, in place and with the same bits, several times as fast.
void expm1Each(std::span<double> xs);

}  // namespace ulpine::reference::math
