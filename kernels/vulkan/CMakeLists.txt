add_subdirectory(runtime)

find_program(ULPINE_GLSLC glslc REQUIRED)
find_program(ULPINE_SPIRV_VAL spirv-val REQUIRED)
find_package(SPIRV-Headers REQUIRED)

# Each depends on them all, since glslc's own dependency files do not escape a space in a path.
file(GLOB includes CONFIGURE_DEPENDS glsl/*.glsl)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/spirv")

# Adds to `modules`. Optimising is left to the driver: glslc 2023.2 -O folds a branch on a
# specialisation constant wrongly, which made top_k pad f16 with the bits of bf16.
function(compile_shader shader bits compiler validator)
  get_filename_component(name "${shader}" NAME_WE)
  set(module "${CMAKE_CURRENT_BINARY_DIR}/spirv/${name}.${bits}.spv")
  add_custom_command(
    OUTPUT "${module}"
    COMMAND "${compiler}" --target-env=vulkan1.2 -Werror -DSTORAGE_BITS=${bits}
            -I "${CMAKE_CURRENT_SOURCE_DIR}/glsl" -o "${module}" "${shader}"
    COMMAND "${validator}" --target-env vulkan1.2 "${module}"
    DEPENDS "${shader}" ${includes}
    COMMENT "Compiling and validating ${name}.comp for ${bits}-bit storage"
    VERBATIM)
  set(modules ${modules} "${module}" PARENT_SCOPE)
endfunction()

set(modules)
set(cooperative "${CMAKE_CURRENT_SOURCE_DIR}/ops/gemm_cooperative.comp")
file(GLOB shaders CONFIGURE_DEPENDS ops/*.comp)
list(REMOVE_ITEM shaders "${cooperative}")
# Each shader is compiled twice, since one that mentions 16-bit storage needs a device that has it.
foreach(shader ${shaders})
  compile_shader("${shader}" 32 "${ULPINE_GLSLC}" "${ULPINE_SPIRV_VAL}")
  compile_shader("${shader}" 16 "${ULPINE_GLSLC}" "${ULPINE_SPIRV_VAL}")
endforeach()

# Debian 12's tools are too old for cooperative matrices. tools/test installs newer ones.
function(compiles_cooperative result compiler)
  execute_process(COMMAND "${compiler}" --target-env=vulkan1.2 -DSTORAGE_BITS=16 -o -
                          -I "${CMAKE_CURRENT_SOURCE_DIR}/glsl" "${cooperative}"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(ULPINE_RECENT_GLSLC glslc VALIDATOR compiles_cooperative
  PATHS "$ENV{VULKAN_SDK}/bin" "$ENV{XDG_CACHE_HOME}/ulpine/shaderc/bin" "$ENV{HOME}/.cache/ulpine/shaderc/bin")
if(ULPINE_RECENT_GLSLC)
  get_filename_component(tools "${ULPINE_RECENT_GLSLC}" DIRECTORY)
  find_program(ULPINE_RECENT_SPIRV_VAL spirv-val HINTS "${tools}" REQUIRED)
  compile_shader("${cooperative}" 16 "${ULPINE_RECENT_GLSLC}" "${ULPINE_RECENT_SPIRV_VAL}")
endif()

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
