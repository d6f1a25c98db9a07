# Each NAME.c here is a libFuzzer target, with its seed inputs in seeds/NAME/.
function(puzzled_add_fuzz_target name)
  add_executable(fuzz_${name} ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set(corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
  file(MAKE_DIRECTORY ${corpus})
  add_test(NAME fuzz.${name}
           COMMAND fuzz_${name} -seed=1 -runs=30000 -max_len=2048 ${corpus}
                   ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  set_tests_properties(fuzz.${name} PROPERTIES TIMEOUT 300)
endfunction()

puzzled_add_fuzz_target(frames puzzled_daemon)
foreach(name zmq_msg_recv zmq_msg_more zmq_msg_get zmq_msg_send zmq_send links_is_open
             registry_find registry_has_settled)
  target_link_options(fuzz_frames PRIVATE LINKER:--wrap=${name})
endforeach()
puzzled_add_fuzz_target(request puzzled_daemon)
puzzled_add_fuzz_target(channel puzzled_daemon)
puzzled_add_fuzz_target(zmtp2 puzzled_daemon)
puzzled_add_fuzz_target(files puzzled_crash puzzled_settings)
puzzled_add_fuzz_target(jetpack jetpack_objects test_support)
puzzled_add_fuzz_target(lightsoff lightsoff_objects test_support)
puzzled_add_fuzz_target(lightsoff_checkpoint lightsoff_solver)
puzzled_add_fuzz_target(reply puzzled_proto)
target_sources(fuzz_reply PRIVATE ../../clients/c/call_body.c ../../clients/c/reply.c)
target_include_directories(fuzz_reply PRIVATE ../../lib ../../clients/c ../../clients/c/include)
pkg_check_modules(RECORDS REQUIRED IMPORTED_TARGET jansson libsodium)
puzzled_add_fuzz_target(program puzzled_host test_support PkgConfig::RECORDS m)
target_sources(fuzz_program PRIVATE
  ../../worker/program/command.c ../../worker/program/record.c ../../worker/program/transcript.c)
