cmake_minimum_required(VERSION 3.16)
set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build")
project(sudoku LANGUAGES C)

find_package(puzzled 1.1 REQUIRED)
puzzled_add_plugin(sudoku sudoku.c solver.c)
target_link_libraries(sudoku PRIVATE puzzled::kit)

# A daemon serves the plugin as soon as it is installed. For one that was started with
# --plugins DIR, configure with -DPUZZLED_PLUGIN_DIR=DIR, as an absolute path.
install(TARGETS sudoku DESTINATION "${PUZZLED_PLUGIN_DIR}")
