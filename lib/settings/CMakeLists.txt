# Reads NAME.conf, for the daemon, the workers and the tools alike.
add_library(puzzled_settings STATIC ini_text.c settings.c values.c)
target_link_libraries(puzzled_settings PUBLIC puzzled_channel)
