# A project that tests its kernel with an installed ulpine.
cmake_minimum_required(VERSION 3.25)
project(kernels LANGUAGES C CXX)

find_package(Catch2 2 REQUIRED)
find_package(ulpine 0.1 REQUIRED)
enable_testing()

add_library(kernels SHARED ../layer_norm_fixed.c)
target_link_libraries(kernels PRIVATE m)
ulpine_add_test(NAME conformance TARGET kernels ARGS --quick)

add_executable(unit unit.cpp)
target_link_libraries(unit PRIVATE kernels Catch2::Catch2 ulpine::judge ulpine::reference)
add_test(NAME unit COMMAND unit)
