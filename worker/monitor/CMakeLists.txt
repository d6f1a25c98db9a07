pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)

add_executable(puzzled-monitor
  backtrace.c crash_report.c denials.c file_call.c memory_use.c monitor_main.c
  ../program/descendants.c ../sandbox/allow_list.c)
target_include_directories(puzzled-monitor PRIVATE ..)
target_link_libraries(puzzled-monitor PRIVATE puzzled_crash PkgConfig::LIBDW PkgConfig::SECCOMP)
set_target_properties(puzzled-monitor PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PUZZLED_PRIVATE_DIR})
install(TARGETS puzzled-monitor DESTINATION ${PUZZLED_PRIVATE_DIR})
