set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)

# Without these, Criterion counts a leak or undefined behaviour as a pass.
set(PUZZLED_TEST_ENVIRONMENT
    ASAN_OPTIONS=abort_on_error=1:allocator_may_return_null=1
    UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1)

add_subdirectory(support)
if(PUZZLED_TESTS)
  add_subdirectory(unit)
  add_subdirectory(plugins)
  add_subdirectory(integration)
endif()
if(PUZZLED_FUZZ)
  add_subdirectory(fuzz)
endif()
if(PUZZLED_BENCH)
  add_subdirectory(bench)
endif()
