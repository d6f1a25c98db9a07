pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# puzzled_add_unit_test(NAME SOURCES file... LIBRARIES target...)
function(puzzled_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} PkgConfig::CRITERION)
  # Criterion's own time limits disturb each other, so ctest keeps the time.
  add_test(NAME unit.${name} COMMAND test_${name} -j1)
  set_tests_properties(unit.${name} PROPERTIES
    TIMEOUT 300 ENVIRONMENT "${PUZZLED_TEST_ENVIRONMENT}")
endfunction()

add_subdirectory(common)
add_subdirectory(daemon)
add_subdirectory(jetpack)
add_subdirectory(lightsoff)
add_subdirectory(lightsoff_solver)
