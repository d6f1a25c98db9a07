add_library(faulty MODULE faulty.c)
target_link_libraries(faulty PRIVATE puzzled_sdk Threads::Threads)
set_target_properties(faulty PROPERTIES PREFIX "")
