add_subdirectory(runtime)

find_program(ULPINE_GLSLC glslc REQUIRED)
find_program(ULPINE_SPIRV_VAL spirv-val REQUIRED)
find_package(SPIRV-Headers REQUIRED)

# Each shader is compiled twice, since one that mentions 16-bit storage needs a device that has it.
# Optimising is left to the driver: glslc 2023.2 -O folds a branch on a specialisation constant
# wrongly, which made top_k pad f16 with the bits of bf16.
file(GLOB shaders CONFIGURE_DEPENDS ops/*.comp)
# Each depends on them all, since glslc's own dependency files do not escape a space in a path.
file(GLOB includes CONFIGURE_DEPENDS glsl/*.glsl)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/spirv")
set(modules)
foreach(shader ${shaders})
  get_filename_component(name "${shader}" NAME_WE)
  foreach(bits 32 16)
    set(module "${CMAKE_CURRENT_BINARY_DIR}/spirv/${name}.${bits}.spv")
    add_custom_command(
      OUTPUT "${module}"
      COMMAND "${ULPINE_GLSLC}" --target-env=vulkan1.2 -Werror -DSTORAGE_BITS=${bits}
              -I "${CMAKE_CURRENT_SOURCE_DIR}/glsl" -o "${module}" "${shader}"
      COMMAND "${ULPINE_SPIRV_VAL}" --target-env vulkan1.2 "${module}"
      DEPENDS "${shader}" ${includes}
      COMMENT "Compiling and validating ${name}.comp for ${bits}-bit storage"
      VERBATIM)
    list(APPEND modules "${module}")
  endforeach()
endforeach()

set(embedded "${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DMODULES=${modules}" "-DOUTPUT=${embedded}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
  DEPENDS ${modules} embed.cmake
  COMMENT "Embedding the shaders"
  VERBATIM)

ulpine_find_sources(. ops)
ulpine_registry_library(ulpine_vulkan ${sources} "${embedded}")
target_link_libraries(ulpine_vulkan_archive
  PUBLIC ulpine_kernels_headers
  PRIVATE ulpine_vulkan_runtime SPIRV-Headers::SPIRV-Headers)

ulpine_catch_tests(vulkan_test SOURCES ${tests} LINK ulpine_vulkan ulpine_vulkan_runtime)
