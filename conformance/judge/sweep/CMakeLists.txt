ulpine_find_sources(.)
list(FILTER sources EXCLUDE REGEX record.cpp)
add_library(ulpine_sweep STATIC ${sources})
target_link_libraries(ulpine_sweep PUBLIC ulpine_judge PRIVATE ulpine_exact hwy::hwy)
ulpine_catch_tests(sweep_test SOURCES ${tests} LINK ulpine_sweep ulpine_cpu)
# For `#pragma omp simd` alone: -O2 vectorises no loop of unknown length.
target_compile_options(ulpine_sweep PRIVATE -fopenmp-simd)
# A sanitizer's checks keep a loop from being vectorised, which clang would report.
target_compile_options(ulpine_sweep PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
