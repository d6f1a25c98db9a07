#include "server/cores.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[] = "/tmp/puzzled-cgroup-XXXXXX";

static void enter_scratch_folder(void)
{
    cr_assert(mkdtemp(root) && chdir(root) == 0);
    cr_assert(mkdir("a", 0700) == 0 && mkdir("a/b", 0700) == 0 && mkdir("cpu", 0700) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch_folder(void)
{
    nftw(root, remove_entry, 4, FTW_DEPTH);
}

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

TestSuite(cores, .init = enter_scratch_folder, .fini = remove_scratch_folder);

Test(cores, the_least_quota_on_the_way_to_the_root_counts_and_is_rounded_up)
{
    put("membership", "0::/a/b\n");
    put("a/b/cpu.max", "max 100000\n");
    cr_assert_eq(cgroup_cores("membership", root), UINT64_MAX);
    put("cpu.max", "800000 100000\n");
    put("a/cpu.max", "250000 100000\n");
    cr_assert_eq(cgroup_cores("membership", root), 3);
}

Test(cores, a_version_1_quota_counts_though_a_container_hides_its_path)
{
    put("membership", "5:cpuset:/x\n4:cpu,cpuacct:/docker/abc\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    put("cpu/cpu.cfs_quota_us", "-1\n");
    cr_assert_eq(cgroup_cores("membership", root), UINT64_MAX);
    put("cpu/cpu.cfs_quota_us", "50000\n");
    cr_assert_eq(cgroup_cores("membership", root), 1);
}
