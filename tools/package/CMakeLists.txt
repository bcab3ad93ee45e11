# What `cmake --install` and CPack deliver. docs/installing.md lists it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Shared libraries, so that a project that links them needs none of ulpine's own dependencies.
function(ulpine_shared_library name)
  add_library(ulpine_shared_${name} SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
  target_link_libraries(ulpine_shared_${name} PRIVATE ${ARGN})
  # A sanitizer's functions are defined only in the program.
  target_link_options(ulpine_shared_${name}
    PRIVATE LINKER:--as-needed $<$<NOT:$<CONFIG:Sanitizer>>:LINKER:--no-undefined>)
  target_include_directories(ulpine_shared_${name} INTERFACE
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/ulpine>")
  target_compile_features(ulpine_shared_${name} INTERFACE cxx_std_20)
  set_target_properties(ulpine_shared_${name} PROPERTIES
    EXPORT_NAME ${name} OUTPUT_NAME ulpine_${name} INSTALL_RPATH "$ORIGIN"
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  install(TARGETS ulpine_shared_${name} EXPORT ulpine)
endfunction()

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
ulpine_shared_library(reference "$<LINK_LIBRARY:WHOLE_ARCHIVE,ulpine_reference>")
# Some of the reference is inline, and a fused multiply-add would change its bits.
target_compile_options(ulpine_shared_reference INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
# Named before the static reference, the shared one leaves the linker nothing to take from that.
ulpine_shared_library(judge ulpine_shared_reference ulpine_judge ulpine_tools_headers)
target_sources(ulpine_shared_judge PRIVATE matcher.cpp)

# The program looks for its plug-ins beside itself, wherever a link to it lies.
set(private "${CMAKE_INSTALL_LIBEXECDIR}/ulpine")
install(TARGETS ulpine ulpine_opencl DESTINATION "${private}")
file(RELATIVE_PATH program "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBEXECDIR}/ulpine/ulpine")
file(CREATE_LINK "${program}" "${CMAKE_CURRENT_BINARY_DIR}/ulpine" SYMBOLIC)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/ulpine" TYPE BIN)

set(headers "${CMAKE_INSTALL_INCLUDEDIR}/ulpine")
install(FILES catch2.h matcher.h DESTINATION "${headers}")
install(FILES "${PROJECT_SOURCE_DIR}/kernels/backend.h" DESTINATION "${headers}/kernels")
foreach(folder math ordered spec threads)
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/reference/${folder}" DESTINATION "${headers}/reference"
    FILES_MATCHING PATTERN "*.h" PATTERN product_kernels.h EXCLUDE)
endforeach()
# What catch2.h includes, and no more.
foreach(header cases/call data/errors data/type)
  get_filename_component(folder "conformance/${header}" DIRECTORY)
  install(FILES "${PROJECT_SOURCE_DIR}/conformance/${header}.h" DESTINATION "${headers}/${folder}")
endforeach()

set(cmake "${CMAKE_INSTALL_LIBDIR}/cmake/ulpine")
configure_package_config_file(ulpine-config.cmake.in ulpine-config.cmake
  INSTALL_DESTINATION "${cmake}" PATH_VARS CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(ulpine-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT ulpine NAMESPACE ulpine:: FILE ulpine-targets.cmake DESTINATION "${cmake}")
install(FILES ../cmake/ulpine_add_test.cmake "${CMAKE_CURRENT_BINARY_DIR}/ulpine-config.cmake"
              "${CMAKE_CURRENT_BINARY_DIR}/ulpine-config-version.cmake" DESTINATION "${cmake}")

# The manual, and the sources of the runner that a board compiles for itself.
install(FILES "${PROJECT_SOURCE_DIR}/README.md" TYPE DOC)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" TYPE DOC PATTERN __pycache__ EXCLUDE)
file(GLOB runner CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/golden/runner/*.[ch]")
install(FILES ${runner} DESTINATION "${CMAKE_INSTALL_DATADIR}/ulpine/runner")

ulpine_catch_tests(matcher_test SOURCES catch2_test.cpp matcher.cpp LINK ulpine_judge ulpine_tools_headers)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The ulpine project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tells whether compute kernels are right")
set(CPACK_PACKAGE_DESCRIPTION
  "Judges kernels, element by element, against a binary64 oracle under derived error bounds.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# What the program runs or loads for some targets only. It names the one that it misses.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, g++, glslc, mesa-vulkan-drivers | vulkan-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "catch2, cmake, libopenblas0, pocl-opencl-icd | opencl-icd")
include(CPack)
