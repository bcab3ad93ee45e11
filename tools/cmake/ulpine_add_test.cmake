# ulpine_add_test(NAME name TARGET target [BASELINE report.json] [ARGS flags...])
#
# Adds a CTest test that judges `target`: a file, relative to the current source folder, a CMake
# library target or a built-in backend. With BASELINE, a second test fails if accuracy is lost
# against that report. The program is ULPINE_EXECUTABLE, by default the one on PATH.
function(ulpine_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;TARGET;BASELINE" "ARGS")
  if(NOT arg_NAME OR NOT arg_TARGET OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: ulpine_add_test(NAME n TARGET t [BASELINE report] [ARGS flags...])")
  endif()
  find_program(ULPINE_EXECUTABLE ulpine REQUIRED)
  if(TARGET "${arg_TARGET}")
    set(arg_TARGET "$<TARGET_FILE:${arg_TARGET}>")
  endif()
  # Not NAME.json, which in an in-source build is the likeliest name of the baseline.
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}.ulpine")
  add_test(NAME "${arg_NAME}"
           COMMAND "${ULPINE_EXECUTABLE}" check "${arg_TARGET}" ${arg_ARGS} --json "${stem}.json"
                   --junit "${stem}.xml" --failures "${stem}-failures"
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  if(arg_BASELINE)
    add_test(NAME "${arg_NAME}.accuracy"
             COMMAND "${ULPINE_EXECUTABLE}" diff "${arg_BASELINE}" "${stem}.json"
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties("${arg_NAME}" PROPERTIES FIXTURES_SETUP "${arg_NAME}.report")
    set_tests_properties("${arg_NAME}.accuracy" PROPERTIES FIXTURES_REQUIRED "${arg_NAME}.report")
  endif()
endfunction()
