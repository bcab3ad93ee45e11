// qk_norm.c includes its project's main header, and needs only size_t from it.
#include <stddef.h>
