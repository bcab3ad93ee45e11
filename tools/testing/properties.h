// RapidCheck properties inside Catch2 test cases. CTest seeds them through RC_PARAMS.
#pragma once

#include "testing.h"

#include <rapidcheck.h>
#include <rapidcheck/catch.h>
