add_library(puzzled_client SHARED
  call_body.c callbacks.c client.c connection.c daemon_info.c dispatcher.c keys.c names.c poller.c probe.c
  receiver.c reply.c request.c retry.c routes.c sender.c settings.c spec.c tasks.c)
add_library(puzzled::client ALIAS puzzled_client)
target_include_directories(puzzled_client PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(puzzled_client PRIVATE
  puzzled_key_file puzzled_proto PkgConfig::ZMQ ${UNISTRING_LIBRARY})
target_link_options(puzzled_client PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(puzzled_client PROPERTIES
  OUTPUT_NAME puzzled-client
  EXPORT_NAME client
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

configure_file(puzzled-client.pc.in puzzled-client.pc @ONLY)
install(TARGETS puzzled_client EXPORT puzzled LIBRARY DESTINATION lib)
install(FILES include/puzzled/client.h DESTINATION include/puzzled)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/puzzled-client.pc DESTINATION lib/pkgconfig)

if(PUZZLED_TESTS)
  foreach(program driver scenarios stream)
    add_executable(${program} ${PROJECT_SOURCE_DIR}/tests/integration/programs/${program}.c)
    target_link_libraries(${program} PRIVATE puzzled::client)
    set_target_properties(${program} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  endforeach()
  pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
  target_link_libraries(driver PRIVATE PkgConfig::JANSSON)
endif()
