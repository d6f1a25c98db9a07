# What the bundled plugins share. Its headers are included as "common/NAME.h".
add_library(plugin_common STATIC
  art.c cpu.c message.c option.c scratch.c svg.c text.c text_cells.c text_errors.c writer.c)
target_include_directories(plugin_common PUBLIC ..)
target_link_libraries(plugin_common PUBLIC puzzled_sdk PkgConfig::PROTOBUF_C unistring)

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
