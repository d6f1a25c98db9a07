puzzled_add_proto(jetpack_proto jetpack.proto)

add_library(jetpack_objects OBJECT
  cells.c check.c claim.c field_json.c field_reader.c field_text.c format.c generate.c output.c
  picture.c picture_art.c picture_svg.c pilot.c plugin.c replay.c sweep.c)
target_link_libraries(jetpack_objects PUBLIC plugin_common jetpack_proto)
puzzled_embed_schema(jetpack_objects jetpack.proto jetpack_schema)
puzzled_bundle_plugin(jetpack)
