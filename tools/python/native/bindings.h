// What the parts of ulpine._native share. ulpine/_native.pyi has the module's types.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "tools/python/native/floating_point_scope.h"

namespace ulpine::python {

namespace nb = nanobind;
using Names = std::vector<std::string>;
using Bytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using Numeric = nb::call_guard<nb::gil_scoped_release, FloatingPointScope>;

/// A NumPy array of the `count` elements at `data`, which live as long as `owner`.
template <class T, class Owner>
nb::ndarray<nb::numpy, T> arrayOf(T* data, std::size_t count, std::unique_ptr<Owner> owner) {
  const nb::capsule keeper(owner.release(),
                           [](void* p) noexcept { delete static_cast<Owner*>(p); });
  return {data, {count}, keeper};
}

void bindOps(nb::module_& module);
void bindOracle(nb::module_& module);

}  // namespace ulpine::python
