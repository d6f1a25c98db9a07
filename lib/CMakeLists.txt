# What the daemon, the workers, the plugins and the clients share.
find_library(UNISTRING_LIBRARY unistring REQUIRED)

add_library(puzzled_unpack STATIC wire/unpack.c)
target_include_directories(puzzled_unpack PUBLIC .)
target_link_libraries(puzzled_unpack PUBLIC PkgConfig::PROTOBUF_C PRIVATE ${UNISTRING_LIBRARY})

add_library(puzzled_key_file STATIC keys/key_file.c)
target_include_directories(puzzled_key_file PUBLIC .)
target_link_libraries(puzzled_key_file PRIVATE PkgConfig::ZMQ)

# The event loop, with its timers, log and file watching.
add_library(puzzled_loop STATIC
  base/log.c base/log_sink.c base/loop.c base/table.c base/timers.c base/watch.c)
target_link_libraries(puzzled_loop PUBLIC puzzled_channel)

# What both sides of the channel share.
add_library(puzzled_channel STATIC
  base/amount.c base/error_text.c base/files.c base/process_use.c
  channel/channel.c channel/denial_board.c
  channel/job_record.c channel/monitor_link.c channel/parcel.c
  channel/progress.c channel/report.c)
target_include_directories(puzzled_channel PUBLIC .)
target_link_libraries(puzzled_channel PUBLIC puzzled_sdk ${UNISTRING_LIBRARY})

add_subdirectory(settings)
add_subdirectory(crash)
