# The adapter that serves a program as a plugin. It is installed beside the worker and not in the
# plugin folder, since it serves only under the name of a NAME.conf.
add_library(program MODULE child.c descendants.c environment.c files.c job_folder.c plugin.c)
target_link_libraries(program PRIVATE puzzled_channel)
target_link_options(program PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(program PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PUZZLED_PRIVATE_DIR})
install(TARGETS program DESTINATION ${PUZZLED_PRIVATE_DIR})
