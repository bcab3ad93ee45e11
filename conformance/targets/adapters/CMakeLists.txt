pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)
find_package(SPIRV-Tools REQUIRED)
# Only the headers: the loader is found at run time.
find_path(OPENCL_HEADERS CL/cl.h REQUIRED)
find_path(VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED)

# Python loads this, and has no sanitizer's runtime.
add_library(ulpine_null_driver MODULE wgsl/null_driver.c)
target_include_directories(ulpine_null_driver SYSTEM PRIVATE "${VULKAN_HEADERS}")
target_compile_options(ulpine_null_driver PRIVATE -fno-sanitize=all)
target_link_options(ulpine_null_driver PRIVATE -fno-sanitize=all -s LINKER:-soname,libvulkan.so.1)
# It and translator.py go into the program, so that nothing has to be installed beside it.
set(embedded "${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DDRIVER=$<TARGET_FILE:ulpine_null_driver>" "-DOUTPUT=${embedded}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/wgsl/embed.cmake"
  DEPENDS ulpine_null_driver wgsl/translator.py wgsl/embed.cmake
  COMMENT "Embedding the translator of WGSL"
  VERBATIM)

# Manifests need no engine, and the Python package takes only them.
ulpine_find_sources(manifest)
ulpine_library(ulpine_manifests ${sources})
target_link_libraries(ulpine_manifests PUBLIC ulpine_targets)

ulpine_find_sources(. draft host opencl shader wgsl)
ulpine_registry_library(ulpine_adapters ${sources} "${embedded}")
ulpine_compile_quickly(ulpine_adapters_archive)
ulpine_optimise_lightly(ulpine_manifests ulpine_adapters_archive)
target_include_directories(ulpine_adapters_archive SYSTEM PRIVATE "${OPENCL_HEADERS}")
target_link_libraries(ulpine_adapters_archive
  PUBLIC ulpine_manifests ulpine_simulator
  PRIVATE PkgConfig::FFI ${CMAKE_DL_LIBS} ulpine_vulkan_runtime SPIRV-Tools-static)
