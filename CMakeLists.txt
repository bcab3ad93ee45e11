cmake_minimum_required(VERSION 3.25)
project(ulpine VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

option(ULPINE_TESTS "Build the tests" ON)
option(ULPINE_QUICK_BUILD "Compile by folder, with a precompiled header" ON)
option(ULPINE_WARNINGS_AS_ERRORS "Stop at a compiler warning" OFF)

# A seed names the same bits everywhere only if the compiler fuses nothing by itself.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers)
# For conformance/oracle/lanes.h. A root that may set errno cannot be a vector instruction, and no
# vector is passed between functions that are compiled for different instruction sets.
add_compile_options(-fno-math-errno -Wno-psabi)
# clang 19 sees libstdc++ 12's own stable_sort call a function that it deprecates.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
  add_compile_options(-Wno-deprecated-declarations)
endif()
set(CMAKE_COMPILE_WARNING_AS_ERROR ${ULPINE_WARNINGS_AS_ERRORS})

find_package(PkgConfig REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)

include(tools/cmake/targets.cmake)
if(ULPINE_TESTS)
  enable_testing()
  add_subdirectory(tools/testing)
endif()

add_subdirectory(reference)
add_subdirectory(kernels)
add_subdirectory(conformance)
add_subdirectory(golden)
add_subdirectory(tools/bench)
add_subdirectory(tools/cli)
if(NOT SKBUILD)
  add_subdirectory(tools/package)
endif()
# pip and tools/test name an interpreter. Nothing else needs one.
if(EXISTS "${Python_EXECUTABLE}")
  add_subdirectory(tools/python)
endif()
if(ULPINE_TESTS)
  add_subdirectory(tools/zoo)
endif()
