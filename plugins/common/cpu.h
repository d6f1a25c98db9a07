/* Chooses among a kernel's versions at run time, so that one build suits every CPU.
 *
 * A vector kernel sits inside `#if CPU_X86`, includes <immintrin.h> there, and carries one of the
 * target attributes. Its caller takes a cpu_level, so that a test can run every level up to
 * cpu_best() against the portable one. */
#pragma once

/* Each level has everything that the ones before it have. */
typedef enum { CPU_PORTABLE, CPU_AVX2, CPU_AVX512 } cpu_level;

#if defined(__x86_64__)
#define CPU_X86 1
#define CPU_AVX2_FEATURES "avx2,bmi,bmi2,popcnt,pclmul"
#define CPU_TARGET_AVX2 __attribute__((target(CPU_AVX2_FEATURES)))
/* The set of Ice Lake and Zen 4. Earlier CPUs with AVX-512 slow their clock to run it. */
#define CPU_TARGET_AVX512                                                                          \
    __attribute__((target(CPU_AVX2_FEATURES ",avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,"      \
                                            "avx512vbmi2,avx512vpopcntdq,avx512bitalg,gfni,"       \
                                            "vpclmulqdq")))
#else
#define CPU_X86 0
#endif

/* The highest level that this CPU runs. It costs a few loads. */
cpu_level cpu_best(void);

/* "portable", "avx2" or "avx512". */
const char *cpu_level_name(cpu_level level);
