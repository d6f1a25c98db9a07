pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)

add_executable(puzzlectl
  amounts.c arguments.c batch.c bench.c console.c fetch.c input.c interrupt.c job.c job_line.c
  jobs.c json.c keygen.c line_reader.c main.c meter.c object_parser.c output_dir.c pipeline.c
  plugins.c deploy.c private_daemon.c record.c report.c rows.c session.c solve.c solver_log.c status.c
  table.c)
target_include_directories(puzzlectl PRIVATE .)
target_link_libraries(puzzlectl PRIVATE
  puzzled::client puzzled_proto PkgConfig::CZMQ PkgConfig::JANSSON PkgConfig::SODIUM
  PkgConfig::YAJL ${UNISTRING_LIBRARY} m)
set_target_properties(puzzlectl PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS puzzlectl RUNTIME DESTINATION bin)

add_subdirectory(author)
add_subdirectory(compare)
