# What the bundled plugins share. Its headers are included as "common/NAME.h".
add_library(plugin_common STATIC cpu.c)
target_include_directories(plugin_common PUBLIC ..)
target_link_libraries(plugin_common PUBLIC puzzled_sdk)
