# puzzled::kit, the static library for plugin authors.
#
# It is made of the bundled plugins' own reader. Its objects are joined into one, in which every name
# but puzzled_* is then made local, so that none can collide with a name of its user's. They are
# plain machine code, with no LTO and no sanitizer, which would tie them to this compiler.
add_library(kit_objects OBJECT grid.c kit.c ${PUZZLED_READER_SOURCES})
target_include_directories(kit_objects PRIVATE . ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(kit_objects PRIVATE puzzled_sdk)
target_compile_options(kit_objects PRIVATE -fno-lto -fno-sanitize=all)

add_custom_command(
  OUTPUT kit.o
  COMMAND ${CMAKE_LINKER} -r $<TARGET_OBJECTS:kit_objects> -o kit.o
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=puzzled_* kit.o
  DEPENDS kit_objects $<TARGET_OBJECTS:kit_objects>
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(puzzled_kit STATIC ${CMAKE_CURRENT_BINARY_DIR}/kit.o)
add_library(puzzled::kit ALIAS puzzled_kit)
set_target_properties(puzzled_kit PROPERTIES
  LINKER_LANGUAGE C OUTPUT_NAME puzzled-kit EXPORT_NAME kit)
target_include_directories(puzzled_kit INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(puzzled_kit INTERFACE puzzled_sdk unistring)
install(TARGETS puzzled_kit EXPORT puzzled ARCHIVE DESTINATION lib)
install(FILES puzzled/kit.h DESTINATION include/puzzled)

configure_file(puzzled-kit.pc.in puzzled-kit.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/puzzled-kit.pc DESTINATION lib/pkgconfig)
