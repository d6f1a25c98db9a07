# What the bundled plugins share. Its headers are included as "common/NAME.h".
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

# The part that the kit is made of too.
set(reader_sources
  alphabet.c blanks.c frame.c grid.c heading.c option.c row.c row_repeats.c scratch.c survey.c
  symbol.c table.c text.c text_errors.c title.c)
list(TRANSFORM reader_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(PUZZLED_READER_SOURCES ${reader_sources} PARENT_SCOPE)

add_library(plugin_common STATIC
  ${reader_sources} art.c cpu.c json_input.c message.c svg.c writer.c)
target_include_directories(plugin_common PUBLIC ..)
target_link_libraries(plugin_common PUBLIC puzzled_sdk puzzled_unpack PkgConfig::JANSSON unistring)

# puzzled_embed_schema(TARGET FILE SYMBOL)
#
# Gives TARGET the text of FILE, which is named relative to the current folder, as the C string
# `extern const char SYMBOL[]`.
function(puzzled_embed_schema target file symbol)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${hex})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/generated/${symbol}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "const char @symbol@[] = \"@escaped@\";\n" @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()
