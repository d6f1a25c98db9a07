puzzled_add_unit_test(lightsoff_solver
  SOURCES boards.c test_kernels.c test_plain.c test_search.c test_variants.c
  LIBRARIES lightsoff_solver)
