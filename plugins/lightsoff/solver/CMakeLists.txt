# The mathematics of Lights Off. Its users include "solver/solver.h".
add_library(lightsoff_solver STATIC
  archive.c chaser.c classes.c coset.c crew.c decoder.c exhaust.c groups.c howell.c kernels.c
  kernels_avx2.c kernels_avx512.c kernels_portable.c linear.c modular.c orbits.c pairs.c pieces.c
  plain.c poly.c sample.c search.c seed.c sheets.c side.c small.c split.c stream.c symmetry.c
  table.c tiles.c transpose.c variant.c walsh.c)
target_include_directories(lightsoff_solver PUBLIC ..)
target_link_libraries(lightsoff_solver PUBLIC plugin_common PRIVATE Threads::Threads)
