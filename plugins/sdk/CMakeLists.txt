add_library(puzzled_sdk INTERFACE)
target_include_directories(puzzled_sdk INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
install(FILES puzzled/plugin.h DESTINATION include/puzzled)
