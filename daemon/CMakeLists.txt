pkg_check_modules(SERVICES REQUIRED IMPORTED_TARGET jansson libmicrohttpd libsodium libsystemd)

# The side that never runs plugin code.
add_library(puzzled_daemon STATIC
  connections/admission.c connections/batch.c connections/connection.c connections/outbox.c
  connections/lone_job.c connections/submission.c
  jobs/answer.c jobs/claim.c jobs/ending.c jobs/job_table.c jobs/news.c jobs/offers.c jobs/plugin_stats.c jobs/queue.c
  jobs/reply_packing.c jobs/request.c jobs/run.c jobs/work.c
  jobs/scheduler.c jobs/selection.c jobs/share.c jobs/wire.c
  net/descriptors.c net/endpoint.c net/identity.c net/intake.c net/key_folder.c net/keys.c
  net/links.c net/router.c net/socket_user.c net/zmtp2.c
  pool/chunk.c pool/costs.c pool/dispatch.c pool/doorbell.c pool/grace.c
  pool/pool.c pool/output_log.c pool/process.c pool/result.c pool/version.c
  pool/surroundings.c pool/work_folder.c pool/keeper.c
  pool/race.c pool/race_pool.c pool/standings.c
  registry/archive.c registry/data_copy.c registry/data_folder.c registry/draft.c
  registry/folders.c registry/history.c registry/listing.c registry/plugin_files.c
  registry/registry.c registry/slot.c registry/snapshot.c
  server/answers.c server/cores.c server/handler.c server/kernel.c
  server/flags.c server/metrics.c server/prometheus.c server/server.c server/stats.c)
add_subdirectory(store)
target_include_directories(puzzled_daemon PUBLIC .)
target_compile_definitions(puzzled_daemon PRIVATE
  PUZZLED_PRIVATE_DIR="${PUZZLED_PRIVATE_DIR}" PUZZLED_PLUGIN_DIR="${PUZZLED_PLUGIN_DIR}")
target_link_libraries(puzzled_daemon PUBLIC
  puzzled_channel puzzled_key_file puzzled_loop puzzled_proto puzzled_settings puzzled_unpack
  PkgConfig::CZMQ PkgConfig::ZMQ PkgConfig::SERVICES)

add_executable(puzzled main.c)
target_link_libraries(puzzled PRIVATE puzzled_daemon)
add_dependencies(puzzled program puzzled-monitor puzzled-worker)

install(TARGETS puzzled DESTINATION bin)
