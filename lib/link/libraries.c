/* The libraries that GPU code calls without anyone having named them. Each is looked for only when
 * one of its symbols is still undefined. */
#include "link/link.h"

#include "module/paths.h"
#include "support/text.h"

#include <stdlib.h>

static offkit_status add_library(struct link *link, struct job *job, const char *path,
                                 offkit_error *err)
{
    size_t first = link->parts.count;
    offkit_link_input input = {path, .role = OFFKIT_LINK_DEVICE_LIBRARY,
                               .triple = job->target.triple, .arch = job->target.arch};
    if (!path)
        return OFFKIT_OK;
    TRY(add_input(link, input, 0, err));
    TRY(open_parts(link, first, err));
    return take_device_code(job, err);
}

/* Up to LLVM 19 there is a file for each GPU, then one for each vendor, and from 21 an archive. */
static const char *find_openmp_runtime(struct link *link, const struct job *job)
{
    struct arena *arena = &link->arena;
    const char *vendor = job->target.device == DEVICE_NVPTX ? "nvptx" : "amdgpu";
    const char *arch = job->target.arch, *triple = job->target.triple, *path = NULL;
    const char *const names[] = {
        arena_printf(arena, "%s/libompdevice.a", triple),
        arena_printf(arena, "%s/libomptarget-%s.bc", triple, vendor),
        arena_printf(arena, "libomptarget-%s.bc", vendor),
        arena_printf(arena, "libomptarget-%s-%.*s.bc", vendor, (int)strcspn(arch, ":"), arch),
    };
    for (size_t i = 0; i < COUNT_OF(names) && !path && !arena->failed; i++)
        path = find_in_library_paths(arena, link, names[i]);
    for (size_t i = 0; i < COUNT_OF(names) && !path && !arena->failed; i++)
        path = existing(arena_printf(arena, LLVM_LIBDIR "/%s", names[i]));
    return path;
}

static const char *find_libdevice(struct link *link, struct job *job)
{
    const char *path =
        existing(arena_printf(&link->arena, "%s/nvvm/libdevice/libdevice.10.bc", cuda_folder(job)));
    return path ? path : existing("/usr/lib/cuda/nvvm/libdevice/libdevice.10.bc");
}

/* The path of ocml.bc, which the others are beside. */
static const char *find_ocml(struct link *link)
{
    struct arena *arena = &link->arena;
    const char *root = link->options.rocm_path ? link->options.rocm_path : getenv("ROCM_PATH");
    const char *const inside[] = {"amdgcn/bitcode", "lib/amdgcn/bitcode", "."};
    const char *path = NULL;
    for (size_t i = 0; i < COUNT_OF(inside) && !path; i++)
        path = existing(arena_printf(arena, "%s/%s/ocml.bc", root ? root : "/opt/rocm", inside[i]));
    return path ? path : find_in_library_paths(arena, link, "amdgcn/bitcode/ocml.bc");
}

/* The oclc files each set one switch; these are the settings that clang has by default. */
static offkit_status add_rocm(struct link *link, struct job *job, offkit_error *err)
{
    struct arena *arena = &link->arena;
    const char *ocml = find_ocml(link),
               *number = job->target.arch + strspn(job->target.arch, "gfx");
    const char *const names[] = {
        "ocml",
        "ockl",
        "oclc_daz_opt_off",
        "oclc_finite_only_off",
        "oclc_unsafe_math_off",
        "oclc_correctly_rounded_sqrt_on",
        *number == '1' ? "oclc_wavefrontsize64_off" : "oclc_wavefrontsize64_on",
        arena_printf(arena, "oclc_isa_version_%.*s", (int)strcspn(number, ":"), number),
    };
    for (size_t i = 0; i < COUNT_OF(names) && ocml && !arena->failed; i++) {
        int folder = (int)(path_base(ocml) - ocml);
        TRY(add_library(link, job,
                        existing(arena_printf(arena, "%.*s%s.bc", folder, ocml, names[i])), err));
    }
    return OFFKIT_OK;
}

bool lacks_openmp_runtime(const struct job *job)
{
    return job->target.device != DEVICE_CPU &&
           (job_needs(job, "__kmpc_") || job_needs(job, "omp_"));
}

offkit_status add_default_libraries(struct link *link, struct job *job, offkit_error *err)
{
    if (lacks_openmp_runtime(job))
        TRY(add_library(link, job, find_openmp_runtime(link, job), err));
    if (job->target.device == DEVICE_NVPTX && job_needs(job, "__nv_"))
        TRY(add_library(link, job, find_libdevice(link, job), err));
    if (job->target.device == DEVICE_AMDGPU && job_needs(job, "__oc"))
        TRY(add_rocm(link, job, err));
    NEED(!link->arena.failed);
    return OFFKIT_OK;
}

const char *library_remedy(const struct job *job, span symbol)
{
    if (span_starts_with(symbol, SPAN_LITERAL("__kmpc_")))
        return job->target.device == DEVICE_CPU
                   ? "give the folder of libomp with -L"
                   : "give the folder of the compiler's OpenMP device runtime with -L";
    if (span_starts_with(symbol, SPAN_LITERAL("__nv_")))
        return "give the CUDA toolkit's folder with --cuda-path";
    if (span_starts_with(symbol, SPAN_LITERAL("__oc")))
        return "give ROCm's folder with --rocm-path";
    return "";
}
