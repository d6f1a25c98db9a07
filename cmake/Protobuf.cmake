find_package(PkgConfig REQUIRED)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
find_program(PROTOC protoc REQUIRED)
execute_process(COMMAND ${PROTOC} --version OUTPUT_VARIABLE protoc_version)
string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" protoc_version "${protoc_version}")
# Today's protobuf for Python refuses the modules that an older one writes.
if(NOT protoc_version VERSION_GREATER_EQUAL 3.19)
  message(FATAL_ERROR "${PROTOC} is version ${protoc_version}, and puzzled needs 3.19 or later; "
                      "name another with -DPROTOC=PATH")
endif()

# puzzled_add_proto(TARGET FILE)
#
# Makes the static library TARGET from a .proto file, which is named relative to the current
# folder, and installs the file. Users of a/b.proto include "a/b.pb-c.h". For the tests, the Python
# module goes to python/a/b_pb2.py in the build tree.
function(puzzled_add_proto target file)
  cmake_path(REMOVE_EXTENSION file OUTPUT_VARIABLE stem)
  cmake_path(GET file PARENT_PATH folder)
  set(c_dir ${CMAKE_CURRENT_BINARY_DIR}/generated)
  set(python_dir ${PROJECT_BINARY_DIR}/python)
  file(MAKE_DIRECTORY ${c_dir} ${python_dir})
  add_custom_command(
    OUTPUT ${c_dir}/${stem}.pb-c.c ${c_dir}/${stem}.pb-c.h ${python_dir}/${stem}_pb2.py
    COMMAND ${PROTOC} -I . --c_out=${c_dir} --python_out=${python_dir} ${file}
    DEPENDS ${file}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
  add_library(${target} STATIC ${c_dir}/${stem}.pb-c.c)
  target_include_directories(${target} SYSTEM PUBLIC ${c_dir})
  target_link_libraries(${target} PUBLIC PkgConfig::PROTOBUF_C)
  install(FILES ${file} DESTINATION share/puzzled/proto/${folder})
endfunction()
