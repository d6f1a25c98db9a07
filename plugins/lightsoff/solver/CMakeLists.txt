# FLINT 2.9 has neither a pkg-config file nor a CMake package.
find_path(FLINT_INCLUDE_DIR flint/nmod_mat.h REQUIRED)
find_library(FLINT_LIBRARY flint REQUIRED)

# The mathematics of Lights Off. Its users include "solver/solver.h".
add_library(lightsoff_solver STATIC
  chaser.c coset.c decoder.c groups.c kernels.c kernels_avx2.c kernels_avx512.c linear.c modular.c
  pieces.c plain.c poly.c search.c stream.c transpose.c variant.c walsh.c)
target_include_directories(lightsoff_solver PUBLIC ..)
target_include_directories(lightsoff_solver SYSTEM PRIVATE ${FLINT_INCLUDE_DIR})
target_link_libraries(lightsoff_solver PUBLIC plugin_common PRIVATE ${FLINT_LIBRARY})
if(NOT PUZZLED_SANITIZE)
  # The kernels rely on loops being unrolled and split on their conditions.
  target_compile_options(lightsoff_solver PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
endif()
