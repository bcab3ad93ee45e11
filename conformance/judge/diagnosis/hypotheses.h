// The kinds of fault that can be named. Each function tests its hypotheses against the kernel's
// behaviour, and says nothing if none fits. None sees the kernel's name or text.
#pragma once

#include "conformance/judge/diagnosis/diagnose.h"

namespace ulpine {

using Finding = std::optional<Cause>;

// memory.cpp: the kernel crashed or touched what it should not, or its result depends on what lies
// around its tensors or in its outputs.
Finding explainMisbehaviour(Lab& lab);
Finding explainSurroundings(Lab& lab);

// history.cpp: the fault needs earlier calls, or luck. Also makes `replay` reproduce it.
Finding explainHistory(Lab& lab, Replay& replay);

// cures.cpp: the fault goes away with one feature of the inputs.
Finding explainUnusedElements(Lab& lab);
Finding explainHardInputs(Lab& lab);

// cutoffs.cpp: the kernel is right for some values or elements, and gives up on others.
Finding explainCutoffs(Lab& lab);
Finding explainUpdates(Lab& lab);

// formulas.cpp: the kernel computes something else, correctly.
Finding explainFormula(Lab& lab);

// lost_terms.cpp: some inputs have no effect, or the fault starts at some size.
Finding explainSubgroups(Lab& lab);
Finding explainLostTerms(Lab& lab);
Finding explainSizeLimit(Lab& lab);

// precision.cpp: the formula is right, in too few bits.
Finding explainNarrowInputs(Lab& lab);
Finding explainPrecision(Lab& lab);
Finding explainApproximation(Lab& lab);
/// The least change to the profile under which the probes pass; empty if none does.
std::string weakestProfile(const Lab& lab);

}  // namespace ulpine
