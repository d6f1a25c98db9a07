add_library(puzzled_crash STATIC crash_file.c crash_folder.c)
target_link_libraries(puzzled_crash PUBLIC puzzled_channel)
