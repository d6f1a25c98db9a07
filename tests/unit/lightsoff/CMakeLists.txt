puzzled_add_unit_test(lightsoff
  SOURCES jobs.c oracle.c test_check.c test_errors.c test_generate.c test_input.c test_output.c
          test_games.c test_long_jobs.c test_notations.c test_packing.c test_rules.c test_typed.c
          test_variants.c test_wiring.c ../common/notations.c ../common/sheets.c
  LIBRARIES lightsoff_objects puzzled_host test_support)
