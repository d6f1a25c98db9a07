include(CMakePackageConfigHelpers)

add_library(puzzled_sdk INTERFACE)
add_library(puzzled::plugin ALIAS puzzled_sdk)
target_include_directories(puzzled_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>)
set_target_properties(puzzled_sdk PROPERTIES EXPORT_NAME plugin)
install(TARGETS puzzled_sdk EXPORT puzzled)
install(FILES puzzled/plugin.h DESTINATION include/puzzled)

# Both kinds of package file find the prefix from their own place, so it may move.
set(package_dir lib/cmake/puzzled)
configure_package_config_file(puzzled-config.cmake.in puzzled-config.cmake
  INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(puzzled-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT puzzled NAMESPACE puzzled:: FILE puzzled-targets.cmake DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/puzzled-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/puzzled-config-version.cmake DESTINATION ${package_dir})

configure_file(puzzled.pc.in puzzled.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/puzzled.pc DESTINATION lib/pkgconfig)

# The tutorial's source, and the solvers in other languages.
foreach(example sudoku cxx-islands go-queens rust-subset)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples/${example} DESTINATION share/puzzled/examples
          PATTERN build EXCLUDE)
endforeach()
