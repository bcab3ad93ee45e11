#pragma once

#include "conformance/cases/plan.h"

namespace ulpine {

/// Works out the formula at a few small shapes that `restriction` admits. Throws InputError, with
/// the place, if an index leaves its tensor or an element of an output is never assigned.
void validate(const Op& op, const Restriction& restriction = {});

}  // namespace ulpine
