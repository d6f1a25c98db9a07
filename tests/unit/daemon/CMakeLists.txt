puzzled_add_unit_test(daemon
  SOURCES stage.c test_base.c test_job_table.c test_replies.c
          machine.c test_scheduler.c test_cores.c test_reply_packing.c
  LIBRARIES puzzled_daemon)
puzzled_add_unit_test(settings SOURCES test_settings.c LIBRARIES puzzled_settings)
