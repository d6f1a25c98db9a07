cmake_minimum_required(VERSION 3.22)
project(puzzled VERSION 1.2.0 LANGUAGES C
        DESCRIPTION "A daemon that solves puzzles with hot-swappable plugins")

option(PUZZLED_WERROR "Treat warnings as errors" OFF)
option(PUZZLED_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PUZZLED_TESTS "Build the tests" OFF)
option(PUZZLED_FUZZ "Build the fuzz targets (needs clang; implies PUZZLED_SANITIZE)" OFF)
option(PUZZLED_BENCH "Build the benchmark (needs the peers' libraries)" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Protobuf.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET GLOBAL libzmq)
pkg_check_modules(CZMQ REQUIRED IMPORTED_TARGET GLOBAL libczmq)

# Programs find the worker and the plugins relative to themselves, so the build tree has the same
# layout as an installed prefix.
set(PUZZLED_PRIVATE_DIR lib/puzzled)
set(PUZZLED_PLUGIN_DIR lib/puzzled/plugins)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(proto)
add_subdirectory(sdk)
add_subdirectory(lib)
add_subdirectory(plugins)
add_subdirectory(sdk/kit)
add_subdirectory(worker)
add_subdirectory(daemon)
add_subdirectory(clients/c)
add_subdirectory(clients/cli)
add_subdirectory(recipes)
add_subdirectory(packaging)

if(PUZZLED_TESTS OR PUZZLED_FUZZ OR PUZZLED_BENCH)
  enable_testing()
  add_subdirectory(tests)
endif()
