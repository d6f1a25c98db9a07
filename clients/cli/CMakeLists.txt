pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium)

add_executable(puzzlectl
  arguments.c batch.c bench.c console.c input.c jobs.c json.c keygen.c main.c meter.c plugins.c
  private_daemon.c report.c session.c status.c)
target_include_directories(puzzlectl PRIVATE .)
target_link_libraries(puzzlectl PRIVATE
  puzzled::client puzzled_proto PkgConfig::CZMQ PkgConfig::JANSSON PkgConfig::SODIUM
  ${UNISTRING_LIBRARY} m)
set_target_properties(puzzlectl PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS puzzlectl RUNTIME DESTINATION bin)

add_subdirectory(author)
