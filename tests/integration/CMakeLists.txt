# The distribution's pyzmq and protobuf serve its own Python, which may not be the first on PATH.
find_program(PUZZLED_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "integration.\\1" name ${file})
  add_test(NAME ${name} COMMAND ${PUZZLED_PYTHON} -B -m pytest -q ${file})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 600 SKIP_RETURN_CODE 5 # pytest's code for a file whose tests are all long
    ENVIRONMENT "PUZZLED_BUILD=${PROJECT_BINARY_DIR};${PUZZLED_TEST_ENVIRONMENT}")
  # These need the compilers of other languages, which only `scripts/test --all` installs.
  if(name MATCHES "^integration\\.toolchain_")
    set_tests_properties(${name} PROPERTIES LABELS toolchain)
  endif()
endforeach()
