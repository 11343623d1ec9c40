#include "target/target.h"

#include "unit.h"

static struct target parsed(const char *arch)
{
    struct target target;
    if (!target_parse(arch, &target))
        fail_msg("'%s' does not parse", arch);
    return target;
}

static unsigned rank(const char *gpu, offkit_kind kind, const char *arch)
{
    struct target device = parsed(gpu), image = parsed(arch);
    return target_rank(&device, kind, &image);
}

static bool overlaps(const char *a, const char *b)
{
    struct target first = parsed(a), second = parsed(b);
    return target_overlaps(&first, &second);
}

#define CUBIN OFFKIT_KIND_CUBIN
#define PTX OFFKIT_KIND_PTX
#define AMDGPU OFFKIT_KIND_AMDGPU

TEST(every_spelling_gives_the_runtimes_own)
{
    static const char *const cases[][2] = {
        {"sm_90", "sm_90"},
        {"SM90", "sm_90"},
        {"sm90a", "sm_90a"},
        {"sm-90", "sm_90"},
        {"9.0", "sm_90"},
        {"90", "sm_90"},
        {"9.0a", "sm_90a"},
        {"12.1", "sm_121"},
        {"compute_100f", "sm_100f"},
        {"lto_90", "sm_90"},
        {" sm_130\r\n", "sm_130"},
        {"GFX90A:xnack-", "gfx90a:xnack-"},
        {"gfx1399", "gfx1399"},
        {"gfx942:xnack-:sramecc+", "gfx942:sramecc+:xnack-"},
        {"amdgcn-amd-amdhsa--gfx90a:xnack+", "gfx90a:xnack+"},
        {"gfx9-generic:xnack-", "gfx9-generic:xnack-"},
        {"gfx10-3-generic", "gfx10-3-generic"},
        {"gfx1250-strict:sramecc+", "gfx1250-strict:sramecc+"},
        {"amdgpu12.50s-amd-amdhsa", "gfx1250-strict"},
        {"amdgpu9.0a", "gfx90a"},
        {"amdgcnspirv", "amdgcnspirv"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct target target = parsed(cases[i][0]);
        assert_string_equal(target_name(&target).name, cases[i][1]);
    }
}

TEST(other_words_name_no_gpu)
{
    static const char *const words[] = {"",
                                        "sm",
                                        "sm_9",
                                        "sm_090",
                                        "sm_9000",
                                        "sm_90b",
                                        "9.",
                                        ".90",
                                        "9.00",
                                        "gfx",
                                        "gfx9",
                                        "gfx90z",
                                        "gfx90a:xnack",
                                        "gfx90a:",
                                        "gfx90a:xnack+:xnack-",
                                        "gfx90a:tgsplit+",
                                        "gfx-generic",
                                        "amdgpu-amd-amdhsa",
                                        "amdgpu8-amd-amdhsa",
                                        "amdgpu9.0a1",
                                        "gfx12-strict",
                                        "x86-64",
                                        "generic",
                                        "sm_90,sm_80",
                                        NULL};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        struct target target;
        if (target_parse(words[i], &target) || target.vendor != VENDOR_NONE)
            fail_msg("'%s' parses", words[i]);
    }
}

TEST(a_device_has_no_suffix)
{
    offkit_error err;
    offkit_gpu gpu;
    assert_ok(offkit_gpu_parse("sm_90a", &gpu, &err));
    assert_string_equal(gpu.name, "sm_90");
    assert_fails(offkit_gpu_parse("H100", &gpu, &err), OFFKIT_INVALID, "'H100'; use a name like");
}

TEST(a_cubin_runs_on_later_minor_versions)
{
    assert_true(rank("sm_89", CUBIN, "sm_86") > rank("sm_89", CUBIN, "sm_80"));
    assert_true(rank("sm_89", CUBIN, "sm_80") > rank("sm_89", PTX, "sm_89"));
    assert_false(rank("sm_80", CUBIN, "sm_86"));
    assert_false(rank("sm_90", CUBIN, "sm_89"));
    assert_false(rank("sm_87", CUBIN, "sm_80"));
    assert_false(rank("sm_88", CUBIN, "sm_86"));
    assert_true(rank("sm_87", PTX, "sm_80"));
    assert_true(rank("sm_110", CUBIN, "sm_101a"));
    assert_false(rank("sm_103", CUBIN, "sm_101"));
    assert_true(rank("sm_103", PTX, "sm_101") > rank("sm_103", PTX, "sm_100"));
    assert_true(rank("sm_103", PTX, "sm_103") > rank("sm_103", PTX, "sm_101"));
    assert_false(rank("sm_90", AMDGPU, "gfx90a"));
}

TEST(suffixes_bind_cubins_and_ptx_alike)
{
    assert_true(rank("sm_90", CUBIN, "sm_90a") > rank("sm_90", CUBIN, "sm_90"));
    assert_true(rank("sm_103", CUBIN, "sm_100f") > rank("sm_103", CUBIN, "sm_100"));
    assert_true(rank("sm_103", CUBIN, "sm_103") > rank("sm_103", CUBIN, "sm_100f"));
    assert_false(rank("sm_103", CUBIN, "sm_100a"));
    assert_false(rank("sm_100", PTX, "sm_90a"));
    assert_false(rank("sm_120", PTX, "sm_100f"));
    assert_true(rank("sm_121", PTX, "sm_120f"));
    assert_true(rank("sm_130", PTX, "sm_75") > rank("sm_130", OFFKIT_KIND_LTOIR, "sm_130"));
}

TEST(hip_prefers_native_then_generic_then_spirv)
{
    const char *gpu = "gfx942:sramecc+:xnack-";
    assert_int_equal(rank(gpu, AMDGPU, "gfx942"), rank(gpu, AMDGPU, "gfx942:xnack-"));
    assert_true(rank(gpu, AMDGPU, "gfx942") > rank(gpu, AMDGPU, "gfx9-4-generic"));
    assert_true(rank(gpu, AMDGPU, "gfx9-4-generic") > rank(gpu, OFFKIT_KIND_SPIRV, AMD_SPIRV));
    assert_true(rank(gpu, OFFKIT_KIND_SPIRV, AMD_SPIRV) > rank(gpu, OFFKIT_KIND_BITCODE, "gfx942"));
    assert_true(rank(gpu, OFFKIT_KIND_BITCODE, "gfx942"));
    assert_false(rank(gpu, AMDGPU, "gfx942:xnack+"));
    assert_false(rank(gpu, AMDGPU, "gfx9-4-generic:sramecc-"));
    assert_false(rank("gfx90a", AMDGPU, "gfx9-generic"));
    assert_true(rank("gfx1154", AMDGPU, "gfx11-generic"));
    assert_true(rank("gfx1170", AMDGPU, "gfx11-7-generic"));
    assert_false(rank("gfx1170", AMDGPU, "gfx11-generic"));
    struct target member = parsed("gfx1100"), family = parsed("gfx11-generic");
    assert_true(target_refines(&member, &family) && !target_refines(&family, &member));
    assert_true(rank("gfx90a", AMDGPU, "gfx90a:xnack+") && rank("gfx90a", AMDGPU, "gfx90a:xnack-"));
    assert_true(overlaps("gfx90a", "gfx90a:xnack+"));
    assert_false(overlaps("gfx90a:xnack-", "gfx90a:xnack+") || overlaps("gfx906", "gfx9-generic"));
}

TEST(a_label_may_promise_less_but_not_more)
{
    static const struct {
        const char *stated, *actual;
        offkit_kind kind;
        bool contradicts;
    } cases[] = {
        {"sm_100f", "sm_100", CUBIN, false},
        {"sm_100", "sm_100f", CUBIN, false},
        {"sm_90", "sm_90a", CUBIN, true},
        {"sm_86", "sm_80", CUBIN, true},
        {"gfx90a", "sm_80", CUBIN, true},
        {"hopper", "sm_90", CUBIN, true},
        {"generic", "sm_80", CUBIN, false},
        {"sm_90", "sm_52", PTX, false},
        {"sm_80", "sm_90", PTX, true},
        {"sm_100", "sm_100f", PTX, true},
        {"sm_103a", "sm_100f", PTX, false},
        {"gfx90a:xnack+", "gfx90a", AMDGPU, false},
        {"gfx90a", "gfx90a:xnack+", AMDGPU, true},
        {"gfx90a:xnack-", "gfx90a:xnack+", AMDGPU, true},
        {"gfx908", "gfx90a", AMDGPU, true},
        {"gfx1399", "unknown-0xfe", AMDGPU, false},
        {"sm_80", "unknown-0xfe", AMDGPU, true},
        {"znver4", "", OFFKIT_KIND_ELF, false},
        {"970", "", OFFKIT_KIND_ELF, false},
        {"sm_80", "", OFFKIT_KIND_ELF, true},
        {"sm_80", "", OFFKIT_KIND_UNKNOWN, false},
        {NULL, "sm_80", CUBIN, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (arch_contradicts(cases[i].stated, cases[i].kind, cases[i].actual) !=
            cases[i].contradicts)
            fail_msg("%s on %s", cases[i].stated, cases[i].actual);
}

TEST(triples_differ_only_by_architecture)
{
    assert_false(triple_contradicts("amd64-pc-freebsd", "x86_64-unknown-linux-gnu"));
    assert_false(triple_contradicts("arm64", "aarch64-unknown-linux-gnu"));
    assert_false(triple_contradicts("ppc64le-ibm-linux", "powerpc64le-unknown-linux-gnu"));
    assert_false(triple_contradicts("amdgpu9.0a-amd-amdhsa", "amdgcn-amd-amdhsa"));
    assert_false(triple_contradicts("spirv64v1.6-intel", "spirv64-unknown-unknown"));
    assert_false(triple_contradicts("", "nvptx64-nvidia-cuda") ||
                 triple_contradicts("nvptx", NULL));
    assert_true(triple_contradicts("ppc64-ibm-linux", "powerpc64le-unknown-linux-gnu"));
    assert_true(triple_contradicts("nvptx-nvidia-cuda", "nvptx64-nvidia-cuda"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_runtimes_own),
        cmocka_unit_test(other_words_name_no_gpu),
        cmocka_unit_test(a_device_has_no_suffix),
        cmocka_unit_test(a_cubin_runs_on_later_minor_versions),
        cmocka_unit_test(suffixes_bind_cubins_and_ptx_alike),
        cmocka_unit_test(hip_prefers_native_then_generic_then_spirv),
        cmocka_unit_test(a_label_may_promise_less_but_not_more),
        cmocka_unit_test(triples_differ_only_by_architecture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
