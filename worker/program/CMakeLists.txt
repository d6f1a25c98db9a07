# The adapter that serves a program as a plugin. It is installed beside the worker and not in the
# plugin folder, since it serves only under the name of a NAME.conf.
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
add_library(program MODULE
  child.c command.c descendants.c environment.c files.c job_folder.c job_log.c launch.c one_shot.c
  plugin.c record.c resident.c transcript.c)
target_link_libraries(program PRIVATE puzzled_channel PkgConfig::JANSSON PkgConfig::SODIUM m)
target_link_options(program PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(program PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PUZZLED_PRIVATE_DIR})
install(TARGETS program DESTINATION ${PUZZLED_PRIVATE_DIR})
