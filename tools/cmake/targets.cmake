# Makes `target` an interface through which `path`, and nothing else of the source tree, can be
# included. A layer sees only the layers that it links, so an arrow the wrong way does not compile.
function(ulpine_expose target path)
  set(root "${PROJECT_BINARY_DIR}/layers/${target}")
  get_filename_component(parent "${root}/${path}" DIRECTORY)
  file(MAKE_DIRECTORY "${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${path}" "${root}/${path}" SYMBOLIC)
  add_library(${target} INTERFACE)
  target_include_directories(${target} INTERFACE "${root}")
endfunction()

# Sets `sources` and `tests` from the C++ files in the given folders, so that adding an op or a
# command edits no list. A test is a file whose name ends in _test.cpp. Fuzz targets, in
# _fuzz.cpp, are neither: see tools/testing/fuzz.
function(ulpine_find_sources)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(tests ${sources})
  list(FILTER sources EXCLUDE REGEX "_(test|fuzz)\\.cpp$")
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  foreach(file ${sources} ${tests})
    cmake_path(NORMAL_PATH file OUTPUT_VARIABLE normal)
    get_filename_component(folder "${normal}" DIRECTORY)
    get_filename_component(folder "${folder}" NAME)
    set_source_files_properties("${file}" PROPERTIES UNITY_GROUP "${folder}")
  endforeach()
  set(sources ${sources} PARENT_SCOPE)
  set(tests ${tests} PARENT_SCOPE)
endfunction()

# Has `target` compile each folder of its sources as one file, which parses its headers once. So the
# files of a folder cannot reuse each other's local names. The sanitizers' builds do without, which
# shows that each file includes what it needs.
function(ulpine_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ULPINE_QUICK_BUILD} UNITY_BUILD_MODE GROUP)
endfunction()

# The same, and with the shared precompiled header.
function(ulpine_compile_quickly target)
  ulpine_compile_by_folder(${target})
  if(ULPINE_QUICK_BUILD)
    target_precompile_headers(${target} REUSE_FROM ulpine_common_headers)
    target_link_libraries(${target} PRIVATE fmt::fmt)
  endif()
endfunction()

function(ulpine_library name)
  add_library(${name} STATIC ${ARGN})
  ulpine_compile_quickly(${name})
endfunction()

# For targets in which a check spends little of its time, since -O1 compiles sooner than -O2. Not
# -O0: the linker keeps one copy of each template, and the whole program might then run theirs.
function(ulpine_optimise_lightly)
  foreach(target ${ARGN})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()

if(ULPINE_QUICK_BUILD)
  file(CONFIGURE OUTPUT common_headers.cpp CONTENT "")
  add_library(ulpine_common_headers STATIC "${PROJECT_BINARY_DIR}/common_headers.cpp")
  target_link_libraries(ulpine_common_headers PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  target_precompile_headers(ulpine_common_headers PRIVATE
    <algorithm> <cmath> <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional> <set>
    <span> <string> <vector> <fmt/format.h> <nlohmann/json.hpp>)
  # Without this, ccache leaves alone whatever uses a precompiled header.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>)
endif()

# Adds the static library `name`. Its files register themselves (kernels, engines), so nothing refers
# to them by name and the whole archive has to be linked. Settings go on `name`_archive.
function(ulpine_registry_library name)
  add_library(${name}_archive STATIC ${ARGN})
  add_library(${name} INTERFACE)
  target_link_libraries(${name} INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${name}_archive>")
endfunction()

# ulpine_catch_tests(NAME SOURCES files... LINK targets...) adds one Catch2 program to CTest.
function(ulpine_catch_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  if(NOT ULPINE_TESTS OR NOT arg_SOURCES)
    return()
  endif()
  add_executable(${name} ${arg_SOURCES})
  ulpine_compile_by_folder(${name})
  target_link_libraries(${name} PRIVATE ulpine_testing ${arg_LINK})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  # Slow test cases are hidden under the tag [.full], and run with `ctest --build-config full`.
  add_test(NAME ${name}_full COMMAND ${name} [full] CONFIGURATIONS full
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} ${name}_full PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()
