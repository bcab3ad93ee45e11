# The worker's side. The shader is not optimised, so that the driver sees each expression as written.
set(shader "${CMAKE_CURRENT_SOURCE_DIR}/probe.comp")
set(words "${CMAKE_CURRENT_BINARY_DIR}/probe.spv.inc")
add_custom_command(
  OUTPUT "${words}"
  COMMAND "${ULPINE_GLSLC}" --target-env=vulkan1.2 -Werror -mfmt=num -o "${words}" "${shader}"
  DEPENDS "${shader}" expressions.inc
  COMMENT "Compiling probe.comp"
  VERBATIM)

ulpine_find_sources(.)
ulpine_library(ulpine_probe_shaders ${sources} "${words}")
target_include_directories(ulpine_probe_shaders PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(ulpine_probe_shaders PRIVATE ulpine_judge ulpine_adapters ulpine_vulkan_runtime)
