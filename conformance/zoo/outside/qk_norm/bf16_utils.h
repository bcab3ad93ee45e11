// The zoo's conversions between f32 and bf16, under the names that qk_norm.c uses.
#pragma once

#include "../../storage.h"

#define bf16_to_float from_bf16
#define float_to_bf16 to_bf16
