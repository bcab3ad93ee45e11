// The Highway targets among which the reference, the sweep and the benchmark choose at run time.
// Include this before any header of Highway's.
//
// They are the CPU backend's, whichever version of Highway is installed. Other x86 targets add no
// instruction that this code uses, and the vectors of SVE and RVV cannot be put in arrays.
#pragma once

#define HWY_DISABLED_TARGETS \
  (~(HWY_SCALAR | HWY_EMU128 | HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_NEON))
