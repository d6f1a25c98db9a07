#include "kernels.h"

const kernels *kernels_for(cpu_level level)
{
    static const kernels *const levels[] = {
        [CPU_PORTABLE] = &kernels_portable,
#if CPU_X86
        [CPU_AVX2] = &kernels_avx2,
        [CPU_AVX512] = &kernels_avx512,
#endif
    };
    return levels[level];
}
