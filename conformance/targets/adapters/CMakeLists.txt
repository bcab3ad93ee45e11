find_package(muparser REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)

ulpine_find_sources(. manifest host)
ulpine_registry_library(ulpine_adapters ${sources})
target_link_libraries(ulpine_adapters_archive
  PUBLIC ulpine_judge
  PRIVATE muparser::muparser tomlplusplus::tomlplusplus PkgConfig::FFI ${CMAKE_DL_LIBS})

# An engine with libraries of its own has a folder that adds itself to ulpine_adapters_archive.
file(GLOB engines CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${engines})
  get_filename_component(folder "${list}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
