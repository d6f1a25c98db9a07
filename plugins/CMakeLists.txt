add_subdirectory(common)
set(PUZZLED_READER_SOURCES ${PUZZLED_READER_SOURCES} PARENT_SCOPE) # for sdk/kit

# puzzled_bundle_plugin(NAME)
#
# Makes NAME.so from the object library NAME_objects, which tests link too, and installs it.
function(puzzled_bundle_plugin name)
  add_library(${name} MODULE)
  target_link_libraries(${name} PRIVATE ${name}_objects)
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PUZZLED_PLUGIN_DIR})
  install(TARGETS ${name} DESTINATION ${PUZZLED_PLUGIN_DIR})
endfunction()

add_subdirectory(jetpack)
add_subdirectory(lightsoff)
