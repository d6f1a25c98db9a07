puzzled_add_unit_test(common
  SOURCES notations.c probe.c test_kit.c test_message.c test_option.c test_output.c test_text.c
  LIBRARIES puzzled::kit plugin_common puzzled_proto test_support)
