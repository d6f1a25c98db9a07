pkg_check_modules(DATABASES REQUIRED libpq>=14 sqlite3>=3.35)

target_sources(puzzled_daemon PRIVATE
  actor.c calls.c detach.c fetch.c lanes.c password.c round.c runner.c select.c store.c ticket.c
  sql/database.c sql/insert.c sql/postgresql.c sql/schema.c sql/select.c sql/session.c
  sql/sqlite.c sql/upkeep.c sql/work.c)
target_link_libraries(puzzled_daemon PUBLIC ${DATABASES_LINK_LIBRARIES})
target_include_directories(puzzled_daemon SYSTEM PRIVATE ${DATABASES_INCLUDE_DIRS})
