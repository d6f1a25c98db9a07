# What the daemon shares with the plugins or the clients. Users include "common/NAME.h".
find_library(UNISTRING_LIBRARY unistring REQUIRED)

add_library(puzzled_unpack STATIC unpack.c)
target_include_directories(puzzled_unpack PUBLIC ..)
target_link_libraries(puzzled_unpack PUBLIC PkgConfig::PROTOBUF_C PRIVATE ${UNISTRING_LIBRARY})

add_library(puzzled_key_file STATIC key_file.c)
target_include_directories(puzzled_key_file PUBLIC ..)
target_link_libraries(puzzled_key_file PRIVATE PkgConfig::ZMQ)
