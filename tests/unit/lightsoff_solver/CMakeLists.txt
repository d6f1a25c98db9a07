puzzled_add_unit_test(lightsoff_solver
  SOURCES boards.c subjects.c test_checkpoints.c test_classes.c test_kernels.c test_memory.c
          test_plain.c test_search.c test_symmetry.c test_variants.c
  LIBRARIES lightsoff_solver)

# test_memory.c counts allocations and makes them fail.
foreach(function malloc calloc realloc aligned_alloc posix_memalign)
  target_link_options(test_lightsoff_solver PRIVATE LINKER:--wrap=${function})
endforeach()
