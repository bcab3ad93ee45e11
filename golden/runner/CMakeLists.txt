# The runner is built here only to test it. A board builds it with one `cc` line: docs/boards.md.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ulpine_runner OBJECT ${sources})
target_link_libraries(ulpine_runner PUBLIC ulpine_backend_header)

add_executable(ulpine-runner cpu/entry.cpp)
target_link_libraries(ulpine-runner PRIVATE ulpine_runner ulpine_cpu)

add_executable(ulpine-runner-mock testing/mock_backend.c)
target_link_libraries(ulpine-runner-mock PRIVATE ulpine_runner)

set_target_properties(ulpine_runner ulpine-runner-mock PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(ulpine_runner PRIVATE -Wpedantic)
