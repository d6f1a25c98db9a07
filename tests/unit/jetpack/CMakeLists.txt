puzzled_add_unit_test(jetpack
  SOURCES oracle.c test_check.c test_generate.c test_input.c test_kernels.c test_pictures.c
          test_games.c test_solve.c ../common/notations.c ../common/sheets.c ../../bench/jetpack_baseline.c
  LIBRARIES jetpack_objects test_support)
target_include_directories(test_jetpack PRIVATE ../../bench)
