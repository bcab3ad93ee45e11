#pragma once

namespace ulpine {

/// Which end of a buffer touches an unreadable page, on a backend that works in host memory.
enum class Fence { none, before, after };

}  // namespace ulpine
