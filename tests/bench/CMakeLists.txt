pkg_check_modules(PEERS REQUIRED IMPORTED_TARGET gearmand jansson libpq m4ri sqlite3)
find_library(NATS_LIBRARY nats REQUIRED)

add_executable(bench
  main.c child.c figures.c load.c dispatch.c batches.c solvers.c program.c race.c idle.c
  zeromq.c gearman.c nats.c jetpack_baseline.c lightsoff_baselines.c minimum.c
  databases.c stored.c store.c store_limits.c)
target_compile_definitions(bench PRIVATE
  RECIPES="${PROJECT_SOURCE_DIR}/recipes"
  PYTHON_ROWS="${CMAKE_CURRENT_SOURCE_DIR}/python_client.py" BUILD_TREE="${PROJECT_BINARY_DIR}"
  PUZZLED_PROGRAM="$<TARGET_FILE:puzzled>" PUZZLECTL_PROGRAM="$<TARGET_FILE:puzzlectl>")
target_link_libraries(bench PRIVATE
  lightsoff_solver puzzled::client puzzled_proto
  PkgConfig::ZMQ PkgConfig::PEERS ${NATS_LIBRARY} Threads::Threads m)
add_dependencies(bench puzzled puzzlectl program jetpack lightsoff)
