#pragma once

#include <stdexcept>
#include <string>

#include "kernels/backend.h"

namespace ulpine::kernels::vulkan {

/// A failure, with the status that the C interface reports for it.
struct Error : std::runtime_error {
  Error(ulpine_status status, const std::string& message)
      : std::runtime_error(message), status(status) {}
  ulpine_status status;
};

}  // namespace ulpine::kernels::vulkan
