pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium)

# The side that runs plugin code.
add_library(puzzled_host STATIC
  confine.c environment.c example.c host.c job_args.c loader.c report_builder.c secrets.c
  solo.c vtable.c)
target_link_libraries(puzzled_host PUBLIC puzzled_channel puzzled_settings ${CMAKE_DL_LIBS})

add_executable(puzzled-worker
  crash_handler.c data_copy.c describe.c filter.c sandbox.c worker_main.c)
target_link_libraries(puzzled-worker PRIVATE puzzled_host puzzled_proto PkgConfig::SECCOMP)
set_target_properties(puzzled-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PUZZLED_PRIVATE_DIR})
install(TARGETS puzzled-worker DESTINATION ${PUZZLED_PRIVATE_DIR})

add_executable(puzzled-run local_plugin.c run_main.c)
target_compile_definitions(puzzled-run PRIVATE PUZZLED_PRIVATE_DIR="${PUZZLED_PRIVATE_DIR}")
target_link_libraries(puzzled-run PRIVATE puzzled_crash puzzled_host PkgConfig::SODIUM)
install(TARGETS puzzled-run DESTINATION bin)
