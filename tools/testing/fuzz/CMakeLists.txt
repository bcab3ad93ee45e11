option(ULPINE_FUZZERS "Build the libFuzzer programs of docs/testing.md, which need clang" OFF)

add_library(ulpine_fuzz_settings INTERFACE)
target_include_directories(ulpine_fuzz_settings INTERFACE .)
target_link_libraries(ulpine_fuzz_settings INTERFACE ulpine_model ulpine_simulator ulpine_vulkan Eigen3::Eigen)

set(targets
  conformance/data/files/safetensors_fuzz.cpp
  conformance/graph/formula_fuzz.cpp
  conformance/model/text/tokenizer_fuzz.cpp
  conformance/targets/simulator/simulator_fuzz.cpp
  conformance/targets/worker/worker_fuzz.cpp
  golden/runner/runner_fuzz.cpp
  reference/spec/calls_fuzz.cpp)
list(TRANSFORM targets PREPEND "${PROJECT_SOURCE_DIR}/")

if(NOT ULPINE_FUZZERS)
  # Compiled and never linked, so that they keep up with the code that they test.
  add_library(ulpine_fuzz_targets OBJECT fuzzing.cpp ${targets})
  target_link_libraries(ulpine_fuzz_targets PRIVATE ulpine_fuzz_settings)
  target_compile_options(ulpine_fuzz_targets PRIVATE -O0)
  return()
endif()

target_link_options(ulpine_fuzz_settings INTERFACE -fsanitize=fuzzer)

find_package(SPIRV-Tools REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

# A second copy of the parsers, which counts its branches. The libraries are not slowed by that.
set(folders reference/spec conformance/data conformance/data/files conformance/graph
  conformance/oracle/nodes conformance/model/text conformance/targets/devices conformance/targets/worker
  conformance/targets/simulator conformance/targets/simulator/translation conformance/targets/simulator/execution)
list(TRANSFORM folders PREPEND "${PROJECT_SOURCE_DIR}/")
ulpine_find_sources(${folders})
set(parsers conformance/model/checkpoint/settings_file.cpp
  golden/runner/answer.c golden/runner/device.c golden/runner/folder.c golden/runner/header.c
  golden/runner/suite.c golden/runner/system.c)
list(TRANSFORM parsers PREPEND "${PROJECT_SOURCE_DIR}/")
add_library(ulpine_fuzzed STATIC ${parsers} ${sources})
target_link_libraries(ulpine_fuzzed PUBLIC ulpine_fuzz_settings PRIVATE OpenSSL::Crypto PkgConfig::PCRE2 SPIRV-Tools-static)
target_compile_options(ulpine_fuzzed PRIVATE -fsanitize=fuzzer-no-link)

add_library(ulpine_fuzz_main OBJECT fuzzing.cpp)
target_link_libraries(ulpine_fuzz_main PUBLIC ulpine_fuzzed)

add_custom_target(fuzzers)
foreach(source ${targets})
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE ulpine_fuzz_main)
  add_dependencies(fuzzers ${name})
  add_test(NAME ${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
           COMMAND ${name} -seed=1 -runs=8000 -verbosity=0 "-artifact_prefix=${PROJECT_BINARY_DIR}/")
  set_tests_properties(${name} PROPERTIES LABELS fuzz)
endforeach()
