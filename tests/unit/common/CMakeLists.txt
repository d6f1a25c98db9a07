puzzled_add_unit_test(common
  SOURCES probe.c test_message.c test_option.c test_output.c test_text.c
  LIBRARIES plugin_common puzzled_proto test_support)
