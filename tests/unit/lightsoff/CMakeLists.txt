puzzled_add_unit_test(lightsoff
  SOURCES jobs.c oracle.c test_check.c test_errors.c test_generate.c test_input.c test_output.c
          test_packing.c test_typed.c test_variants.c
  LIBRARIES lightsoff_objects test_support)
