# The commands for plugin authors.
add_library(puzzlectl_templates OBJECT)
set(template ${PROJECT_SOURCE_DIR}/sdk/template)
puzzled_embed_schema(puzzlectl_templates ${template}/plugin.c template_source)
puzzled_embed_schema(puzzlectl_templates ${template}/CMakeLists.txt.in template_cmake_lists)
puzzled_embed_schema(puzzlectl_templates ${template}/program/plugin.conf template_settings)
puzzled_embed_schema(puzzlectl_templates ${template}/program/solver.sh template_script)
puzzled_embed_schema(puzzlectl_templates ${template}/resident/plugin.conf template_resident_settings)
puzzled_embed_schema(puzzlectl_templates ${template}/resident/solver.py template_resident_script)

target_sources(puzzlectl PRIVATE
  answer_tests.c damage.c exam.c finding.c input_tests.c long_tests.c new_plugin.c recipe.c
  run_command.c
  sanitizer.c stage.c test_plugin.c worker_tests.c workers.c $<TARGET_OBJECTS:puzzlectl_templates>)

pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET GLOBAL libelf)
target_link_libraries(puzzlectl PRIVATE puzzled_settings PkgConfig::LIBELF)
