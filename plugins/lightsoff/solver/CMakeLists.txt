add_library(lightsoff_solver INTERFACE)
target_include_directories(lightsoff_solver INTERFACE ..)
