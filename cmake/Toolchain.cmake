# Compiler settings for everything in the project. No flag here ties the build to one CPU: vector
# kernels carry their own target attributes and are chosen at run time.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE PUZZLED_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-missing-field-initializers
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    -fstack-protector-strong -fno-plt)
add_link_options(LINKER:--as-needed LINKER:-z,relro,-z,now)

if(PUZZLED_WERROR)
  add_compile_options(-Werror)
endif()

if(PUZZLED_FUZZ)
  set(PUZZLED_SANITIZE ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(PUZZLED_SANITIZE)
  add_compile_definitions(PUZZLED_SANITIZE)
  add_compile_options(-O1 -UNDEBUG -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
else()
  # The solvers' kernels rely on loops being unrolled and split on their conditions.
  add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O3>)
  # A small job passes through a hundred short functions in as many files.
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELWITHDEBINFO)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE
      ${CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELWITHDEBINFO})
  # For a struct of a few hundred bytes, memset is quicker than the `rep stos` that GCC would use.
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-mstringop-strategy=libcall HAS_STRINGOP_STRATEGY)
  if(HAS_STRINGOP_STRATEGY)
    add_compile_options($<$<COMPILE_LANGUAGE:C>:-mstringop-strategy=libcall>)
  endif()
endif()
