# A project of its own, which needs nothing of ulpine but the installed backend.h:
#   cmake -S kernels/opencl -B DIR -DCMAKE_PREFIX_PATH=PREFIX && cmake --build DIR
cmake_minimum_required(VERSION 3.25)
project(ulpine_opencl LANGUAGES CXX)

find_package(OpenCL 1.2 REQUIRED)

if(PROJECT_IS_TOP_LEVEL)
  find_path(ULPINE_INCLUDE_DIR ulpine/backend.h REQUIRED)
else()
  # Inside ulpine's own build, the header is laid out as if installed, and the program brings this.
  set(ULPINE_INCLUDE_DIR "${PROJECT_BINARY_DIR}/include")
  configure_file(../backend.h include/ulpine/backend.h COPYONLY)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL add_dependencies ulpine ulpine_opencl)
endif()

# The kernels' source goes into the library as one string, so that the library's hash covers it.
file(GLOB ops CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" ops/*.cl)
set(program "")
foreach(name common.cl ${ops})
  file(READ ${name} text)
  string(APPEND program "#line 1 \"${name}\"\n${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
endforeach()
file(CONFIGURE OUTPUT program.inc CONTENT "R\"opencl(@program@)opencl\"\n" @ONLY)

add_library(ulpine_opencl MODULE backend.cpp device.cpp ops.cpp)
target_compile_features(ulpine_opencl PRIVATE cxx_std_20)
target_include_directories(ulpine_opencl PRIVATE "${ULPINE_INCLUDE_DIR}" "${PROJECT_BINARY_DIR}")
target_link_libraries(ulpine_opencl PRIVATE OpenCL::OpenCL)
set_target_properties(ulpine_opencl PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
