// Judging devices on a whole GPT-2.
#pragma once

#include "conformance/check/selection.h"
