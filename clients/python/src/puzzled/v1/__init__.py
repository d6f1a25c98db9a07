"""The wire protocol. `puzzled_pb2` is generated from puzzled.proto by the build."""
