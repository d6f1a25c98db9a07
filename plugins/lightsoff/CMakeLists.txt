add_subdirectory(solver)
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium)
puzzled_add_proto(lightsoff_proto lightsoff.proto)

add_library(lightsoff_objects OBJECT
  board.c board_list.c check.c checkpoint.c engine.c fewest.c format.c generate.c ledger.c packing.c
  plugin.c replay.c rules.c solve.c totals.c
  read/answer.c read/builder.c read/flip.c read/input.c read/json_answer.c read/json_board.c
  read/json_puzzle.c read/notation.c read/opening.c read/pbm.c read/readings.c
  read/tally.c read/target.c read/typed_answer.c read/typed_board.c read/typed_puzzle.c
  write/art.c write/flip.c write/json.c write/list.c write/output.c write/picture.c write/raster.c
  write/svg.c write/typed.c)
target_include_directories(lightsoff_objects PUBLIC .)
target_link_libraries(lightsoff_objects
  PUBLIC lightsoff_proto lightsoff_solver plugin_common PRIVATE PkgConfig::SODIUM)
puzzled_embed_schema(lightsoff_objects lightsoff.proto lightsoff_schema)
puzzled_bundle_plugin(lightsoff)
