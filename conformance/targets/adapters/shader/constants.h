// The values of a module's constants once it is specialised.
#pragma once

#include <map>
#include <optional>

#include "conformance/targets/adapters/shader/module.h"

namespace ulpine::shader {

/// Values that replace the defaults of specialisation constants, by constant_id.
using Overrides = std::map<std::uint32_t, std::uint64_t>;

/// The bits of a scalar constant, which may be an expression of specialisation constants. Nothing
/// if `id` is no such thing, or if SPIR-V leaves its value undefined.
std::optional<std::uint64_t> integerOf(const Module& module, Id id, const Overrides& overrides);

}  // namespace ulpine::shader
