ulpine_expose(ulpine_reference_headers reference)

pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET GLOBAL mpfr)
ulpine_find_sources(exact)
add_library(ulpine_exact STATIC ${sources})
target_link_libraries(ulpine_exact PUBLIC ulpine_reference_headers PkgConfig::mpfr)

ulpine_find_sources(spec ordered math threads proofs)
add_library(ulpine_reference STATIC ${sources})
target_link_libraries(ulpine_reference PUBLIC ulpine_reference_headers PRIVATE hwy::hwy TBB::tbb)

set_source_files_properties(proofs/claims_test.cpp
  PROPERTIES COMPILE_DEFINITIONS "ULPINE_PROOFS=\"${CMAKE_CURRENT_SOURCE_DIR}/proofs\"")
ulpine_catch_tests(reference_test
  SOURCES ${tests}
  LINK ulpine_reference ulpine_exact Eigen3::Eigen hwy::hwy)
