find_library(UNISTRING_LIBRARY unistring REQUIRED)

# What both sides of the channel share.
add_library(puzzled_channel STATIC
  base/text.c channel/channel.c channel/order.c channel/progress.c channel/report.c)
target_include_directories(puzzled_channel PUBLIC .)
target_link_libraries(puzzled_channel PUBLIC puzzled_sdk ${UNISTRING_LIBRARY})

add_library(puzzled_host STATIC
  worker/draft.c worker/host.c worker/intake.c worker/solo.c worker/vtable.c)
target_link_libraries(puzzled_host PUBLIC puzzled_channel)
