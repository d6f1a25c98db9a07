#include "common/cpu.h"

#if CPU_X86
#define HAS(feature) __builtin_cpu_supports(feature)

cpu_level cpu_best(void)
{
    if (!(HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("popcnt") && HAS("pclmul")))
        return CPU_PORTABLE;
    if (!(HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") &&
          HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512vpopcntdq") &&
          HAS("avx512bitalg") && HAS("gfni") && HAS("vpclmulqdq")))
        return CPU_AVX2;
    return CPU_AVX512;
}
#else
cpu_level cpu_best(void)
{
    return CPU_PORTABLE;
}
#endif

const char *cpu_level_name(cpu_level level)
{
    static const char *const names[] = {"portable", "avx2", "avx512"};
    return names[level];
}
