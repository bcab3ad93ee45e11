# SSSE3, AVX3_DL and their kin offer these kernels no instruction that the listed targets lack.
set(highway_targets SCALAR)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND highway_targets SSE4 AVX2 AVX3)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND highway_targets NEON)
endif()

ulpine_find_sources(.)
ulpine_registry_library(ulpine_cpu ${sources})
target_link_libraries(ulpine_cpu_archive PUBLIC ulpine_kernels_headers PRIVATE hwy::hwy TBB::tbb)

# Parsing Highway costs more than compiling an op, so each target has one file that includes every
# op. The target comes from Highway's pragmas and not from -m flags, which would also reach the
# standard library's inline functions, whose copies the linker shares between targets.
file(GLOB ops CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" ops/*.h)
list(TRANSFORM ops REPLACE ".+" "#include \"\\0\"\n")
list(JOIN ops "" includes)
file(CONFIGURE OUTPUT all_ops.h CONTENT "${includes}")
foreach(target ${highway_targets})
  set(objects ulpine_cpu_${target})
  add_library(${objects} OBJECT ops/ops.cpp)
  target_include_directories(${objects} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_definitions(${objects}
    PRIVATE HWY_COMPILE_ONLY_STATIC HWY_BASELINE_TARGETS=HWY_${target})
  target_link_libraries(${objects} PRIVATE ulpine_kernels_headers hwy::hwy)
  target_sources(ulpine_cpu_archive PRIVATE $<TARGET_OBJECTS:${objects}>)
endforeach()

ulpine_catch_tests(cpu_test SOURCES ${tests} LINK ulpine_cpu)
