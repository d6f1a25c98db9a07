pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp>=2.5.3) # for openat2 and epoll_pwait2
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium)

# The side that runs plugin code.
add_library(puzzled_host STATIC
  host/cpu_meter.c host/example.c host/host.c host/job_args.c host/kept_answer.c
  host/loader.c host/report_builder.c host/solo.c
  host/vtable.c
  sandbox/allow_list.c sandbox/confine.c sandbox/environment.c)
target_include_directories(puzzled_host PUBLIC .)
target_link_libraries(puzzled_host PUBLIC puzzled_channel puzzled_settings ${CMAKE_DL_LIBS})

add_executable(puzzled-worker
  host/crash_handler.c host/describe.c host/serve.c
  sandbox/filter.c sandbox/needs.c sandbox/sandbox.c program/files.c
  worker_main.c)
target_link_libraries(puzzled-worker PRIVATE puzzled_host puzzled_proto PkgConfig::SECCOMP)
set_target_properties(puzzled-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PUZZLED_PRIVATE_DIR})
install(TARGETS puzzled-worker DESTINATION ${PUZZLED_PRIVATE_DIR})

add_executable(puzzled-run run/checkpoint_file.c run/local_plugin.c run/printer.c run_main.c)
target_compile_definitions(puzzled-run PRIVATE
  PUZZLED_PRIVATE_DIR="${PUZZLED_PRIVATE_DIR}" PUZZLED_PLUGIN_DIR="${PUZZLED_PLUGIN_DIR}")
target_link_libraries(puzzled-run PRIVATE puzzled_crash puzzled_host PkgConfig::SODIUM)
install(TARGETS puzzled-run DESTINATION bin)

add_subdirectory(monitor)
add_subdirectory(program)
