# The Python package joins its generated module in the build tree, so that PYTHONPATH=build/python
# is enough to use it.
set(python_source ${PROJECT_SOURCE_DIR}/clients/python/src)
file(GLOB python_files CONFIGURE_DEPENDS RELATIVE ${python_source}
     ${python_source}/puzzled/*.py ${python_source}/puzzled/v1/__init__.py)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/puzzled/v1)
foreach(file IN LISTS python_files)
  file(CREATE_LINK ${python_source}/${file} ${PROJECT_BINARY_DIR}/python/${file} SYMBOLIC)
endforeach()
add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/python/puzzled/_skim_pb2.py
  COMMAND ${PROTOC} -I ${python_source} --python_out=${PROJECT_BINARY_DIR}/python
          puzzled/_skim.proto
  DEPENDS ${python_source}/puzzled/_skim.proto
  VERBATIM)
add_custom_target(python_package ALL DEPENDS ${PROJECT_BINARY_DIR}/python/puzzled/_skim_pb2.py)

install(FILES systemd/puzzled.service DESTINATION lib/systemd/system)
install(FILES systemd/keys.conf systemd/postgresql.conf haproxy.cfg
        DESTINATION share/doc/puzzled/examples)
install(FILES man/puzzlectl.1 man/puzzled-run.1 DESTINATION share/man/man1)
install(FILES man/puzzled.8 DESTINATION share/man/man8)
foreach(program puzzled puzzlectl puzzled-run)
  install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()

# `cpack --config build/CPackConfig.cmake -B build` makes the Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The puzzled project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The daemon, its bundled plugins, puzzlectl, the C client and the plugin SDK.")
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# procps is for the unit's ExecReload, and libunistring-dev for plugins that link the kit.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "procps, libunistring-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, cmake, gcc, pkg-config, postgresql, sqlite3")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(file postinst prerm shlibs triggers)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/${file})
endforeach()
include(CPack)
