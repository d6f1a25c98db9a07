# The commands for plugin authors.
add_library(puzzlectl_templates OBJECT)
set(template ${PROJECT_SOURCE_DIR}/plugins/sdk/template)
puzzled_embed_schema(puzzlectl_templates ${template}/plugin.c template_source)
puzzled_embed_schema(puzzlectl_templates ${template}/CMakeLists.txt.in template_cmake_lists)

target_sources(puzzlectl PRIVATE
  damage.c exam.c finding.c new_plugin.c stage.c test_plugin.c
  $<TARGET_OBJECTS:puzzlectl_templates>)
