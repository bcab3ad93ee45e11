find_package(Catch2 REQUIRED GLOBAL)

add_library(ulpine_testing STATIC main.cpp)
target_include_directories(ulpine_testing PUBLIC .)
target_link_libraries(ulpine_testing PUBLIC Catch2::Catch2 rapidcheck)
# Tests spend their time in the optimised libraries; optimising Catch2's macros only slows the build.
target_compile_options(ulpine_testing PUBLIC -O0)
if(Catch2_VERSION_MAJOR GREATER 2)
  # This one is a compiled library. conda-forge's needs the newer libstdc++ that lies beside it.
  target_link_directories(ulpine_testing PUBLIC "$<TARGET_FILE_DIR:Catch2::Catch2>")
endif()

add_subdirectory(fuzz)
