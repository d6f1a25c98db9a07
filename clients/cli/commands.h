/* The commands. main.c has checked the number of operands, and that each flag is allowed. */
#pragma once

#include "session.h"

/* These are given a session with a daemon. */
exit_status command_solve(session *daemon, const arguments *args);
exit_status command_check(session *daemon, const arguments *args);
exit_status command_generate(session *daemon, const arguments *args);
exit_status command_batch(session *daemon, const arguments *args);
exit_status command_compare(session *daemon, const arguments *args);
exit_status command_fetch(session *daemon, const arguments *args);
exit_status command_jobs(session *daemon, const arguments *args);
exit_status command_kill(session *daemon, const arguments *args);
exit_status command_plugins(session *daemon, const arguments *args);
exit_status command_schema(session *daemon, const arguments *args);
exit_status command_reload(session *daemon, const arguments *args);
exit_status command_rollback(session *daemon, const arguments *args);
exit_status command_stats(session *daemon, const arguments *args);
exit_status command_ping(session *daemon, const arguments *args);
exit_status command_bench(session *daemon, const arguments *args);

/* These stand alone. */
exit_status command_keygen(const arguments *args);
exit_status command_recipe(const arguments *args);
exit_status command_new_plugin(const arguments *args);
exit_status command_test_plugin(const arguments *args);
