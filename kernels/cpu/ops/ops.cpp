// Every header of this folder, from a list that CMake writes. Compiled once for each target.
#include "all_ops.h"
