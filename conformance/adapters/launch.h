// What the OpenCL and WGSL engines both ask of a pass.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>

#include "conformance/adapters/manifest/manifest.h"

namespace ulpine {

using Axes = std::array<std::uint64_t, 3>;

/// Each is a whole number from `least` up, and a missing one is 1. Throws InputError.
Axes axesOf(const std::vector<Expression>& axes, const Variables& variables, double least);

/// Throws InputError if the pass has no `groups`, or uses `subgroup_size`, which neither API tells
/// the host.
void requireLaunch(const Pass& pass);

/// Why a kernel cannot see `buffer` as elements of type `scalar` ("f32"), or nothing. An integer
/// type fits any buffer, since that is how a kernel gets at the bits.
std::string elementMismatch(const KernelSpec& kernel, const std::string& buffer,
                            const std::string& scalar);

/// Throws InputError if the kernel has one pass and it cannot write an output, as when two operands
/// are swapped.
void requireWritableOutputs(const KernelSpec& kernel, const std::set<std::string>& writable,
                            const std::string& where);

}  // namespace ulpine
