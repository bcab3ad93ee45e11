find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package "${PROJECT_BINARY_DIR}/python/ulpine")

ulpine_find_sources(native)
nanobind_add_module(ulpine_python NB_SUPPRESS_WARNINGS ${sources})
# Its assertions would name the folder that pip built in.
target_compile_options(nanobind-static PUBLIC "-fmacro-prefix-map=${NB_DIR}=nanobind")
set_target_properties(ulpine_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}")
target_compile_definitions(ulpine_python PRIVATE ULPINE_VERSION="${PROJECT_VERSION}")
# It takes no engine, so that it needs no Vulkan loader.
target_link_libraries(ulpine_python PRIVATE ulpine_tools_headers ulpine_report ulpine_manifests)
target_link_options(ulpine_python PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
add_dependencies(ulpine_python ulpine)

# With these links, the build tree holds the package as a wheel lays it out.
file(MAKE_DIRECTORY "${package}/bin")
file(GLOB modules CONFIGURE_DEPENDS ulpine/*.py ulpine/*.pyi ulpine/py.typed)
foreach(module ${modules} "${CMAKE_CURRENT_SOURCE_DIR}/ulpine/_torch")
  get_filename_component(name "${module}" NAME)
  file(CREATE_LINK "${module}" "${package}/${name}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${PROJECT_BINARY_DIR}/ulpine" "${package}/bin/ulpine" SYMBOLIC)

install(TARGETS ulpine_python DESTINATION ulpine COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS ulpine ulpine_opencl DESTINATION ulpine/bin COMPONENT python EXCLUDE_FROM_ALL)
