puzzled_add_proto(puzzled_proto puzzled/v1/puzzled.proto)
