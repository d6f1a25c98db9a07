pkg_check_modules(DATABASES REQUIRED libpq>=14 libssl sqlite3>=3.35)

target_sources(puzzled_daemon PRIVATE
  actor.c backlog.c calls.c describe.c detach.c fetch.c password.c round.c runner.c saver.c select.c
  store.c ticket.c verdict.c
  sql/agenda.c sql/claim.c sql/database.c sql/ending.c sql/fetch.c sql/insert.c sql/kill.c
  sql/list.c sql/news.c sql/postgresql.c sql/rows.c sql/saved.c sql/schema.c sql/session.c
  sql/sqlite.c sql/upkeep.c)
target_link_libraries(puzzled_daemon PUBLIC ${DATABASES_LINK_LIBRARIES})
target_include_directories(puzzled_daemon SYSTEM PRIVATE ${DATABASES_INCLUDE_DIRS})
