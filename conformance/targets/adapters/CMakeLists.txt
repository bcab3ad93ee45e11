pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)
find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)
# Only the headers: the loader is found at run time.
find_path(OPENCL_HEADERS CL/cl.h REQUIRED)

# helper.py goes into the program as text, so that nothing has to be installed beside it.
file(READ wgsl/helper.py helper)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS wgsl/helper.py)
file(CONFIGURE OUTPUT helper_text.cpp @ONLY CONTENT [[
namespace ulpine::wgsl {
extern const char* const helperText;
const char* const helperText = R"python(@helper@)python";
}
]])

# Manifests need no engine, and the Python package takes only them.
ulpine_find_sources(manifest)
ulpine_library(ulpine_manifests ${sources})
target_link_libraries(ulpine_manifests PUBLIC ulpine_targets)

ulpine_find_sources(. draft host opencl shader wgsl)
ulpine_registry_library(ulpine_adapters ${sources} "${CMAKE_CURRENT_BINARY_DIR}/helper_text.cpp")
ulpine_compile_by_folder(ulpine_adapters_archive)
target_include_directories(ulpine_adapters_archive SYSTEM PRIVATE "${OPENCL_HEADERS}")
target_link_libraries(ulpine_adapters_archive
  PUBLIC ulpine_manifests
  PRIVATE PkgConfig::FFI ${CMAKE_DL_LIBS} ulpine_vulkan_runtime SPIRV-Headers::SPIRV-Headers
          SPIRV-Tools-static)
