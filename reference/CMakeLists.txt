ulpine_expose(ulpine_reference_headers reference)

ulpine_find_sources(spec ordered math threads)
add_library(ulpine_reference STATIC ${sources})
target_link_libraries(ulpine_reference PUBLIC ulpine_reference_headers PRIVATE hwy::hwy TBB::tbb)

ulpine_catch_tests(reference_test SOURCES ${tests} LINK ulpine_reference Eigen3::Eigen hwy::hwy)
