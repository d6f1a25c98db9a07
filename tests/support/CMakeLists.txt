add_library(test_support STATIC call.c)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC puzzled_sdk PRIVATE puzzled_host)
