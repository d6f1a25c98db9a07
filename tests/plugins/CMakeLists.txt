add_library(faulty MODULE faulty.c)
target_link_libraries(faulty PRIVATE puzzled_sdk Threads::Threads)
set_target_properties(faulty PROPERTIES PREFIX "")

add_library(flawed MODULE flawed.c)
target_link_libraries(flawed PRIVATE puzzled_sdk)
set_target_properties(flawed PROPERTIES PREFIX "")

# The tutorial's plugin, with the project's warnings and sanitizers. The tests compile the variant*
# files themselves, as an author would.
set(example ${PROJECT_SOURCE_DIR}/examples/sudoku)
add_library(sudoku MODULE ${example}/solver.c ${example}/sudoku.c)
target_link_libraries(sudoku PRIVATE puzzled::kit)
set_target_properties(sudoku PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

# In a folder of its own, so that the daemons that serve faulty do not load it too.
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
add_library(needy MODULE needy.c)
target_compile_options(needy PRIVATE -g)
target_link_libraries(needy PRIVATE puzzled_sdk Threads::Threads PkgConfig::SQLITE)
set_target_properties(needy PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/needy)

add_library(search MODULE search.c)
target_link_libraries(search PRIVATE puzzled_sdk Threads::Threads)
set_target_properties(search PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/search)

add_library(climber MODULE climber.c)
target_link_libraries(climber PRIVATE puzzled_sdk)
set_target_properties(climber PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/climber)

add_library(racer MODULE racer.c)
target_link_libraries(racer PRIVATE puzzled_sdk)
set_target_properties(racer PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/racer)

add_library(countdown MODULE countdown.c)
target_link_libraries(countdown PRIVATE puzzled_sdk)
set_target_properties(countdown PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/countdown)
