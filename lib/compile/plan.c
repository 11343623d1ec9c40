/* Which targets a program is built for, and which of a gpu.binary's objects it takes. */
#include "compile/build.h"

#include "image/image.h"
#include "support/text.h"
#include "target/target.h"

#include <strings.h>

typedef VEC(struct device) device_list;

static const char *cpu_triple(const char *name, const char *host)
{
    static const char *const cpus[][2] = {
        {"x86_64", "x86_64-unknown-linux-gnu"},
        {"x86-64", "x86_64-unknown-linux-gnu"},
        {"amd64", "x86_64-unknown-linux-gnu"},
        {"aarch64", "aarch64-unknown-linux-gnu"},
        {"arm64", "aarch64-unknown-linux-gnu"},
        {"powerpc64le", "powerpc64le-unknown-linux-gnu"},
        {"ppc64le", "powerpc64le-unknown-linux-gnu"},
        {"riscv64", "riscv64-unknown-linux-gnu"},
        {"s390x", "s390x-unknown-linux-gnu"},
    };
    if (strcasecmp(name, "host") == 0)
        return host;
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        if (strcasecmp(name, cpus[i][0]) == 0)
            return cpus[i][1];
        if (same_cpu(name, cpus[i][1]))
            return name;
    }
    return NULL;
}

static offkit_status add_device(struct build *build, device_list *devices, const char *name,
                                offkit_error *err)
{
    struct target gpu;
    struct device device = {cpu_triple(name, build->program->host)};
    if (!device.triple && target_parse(name, &gpu) && !same_text(gpu.processor, AMD_SPIRV)) {
        offkit_gpu spelled = target_name(&gpu);
        device = gpu.vendor == VENDOR_AMD
                     ? (struct device){"amdgcn-amd-amdhsa", NULL, OFFKIT_RUNTIME_HIP}
                     : (struct device){"nvptx64-nvidia-cuda", NULL, OFFKIT_RUNTIME_CUDA};
        NEED(device.arch = arena_string(&build->arena, span_of_string(spelled.name)));
    }
    if (!device.triple)
        return invalid(err,
                       "%s: cannot compile for '%s'; name a GPU or a CPU with --offload-arch, such "
                       "as sm_80, gfx90a or x86_64",
                       build->request->sources.items[0].name, name);
    FOR_EACH (other, *devices) {
        if (same_cpu(other->triple, device.triple) && same_text(other->arch, device.arch))
            return OFFKIT_OK;
    }
    NEED(PUSH(&build->arena, devices, device));
    return OFFKIT_OK;
}

static offkit_status add_part(struct build *build, const struct gpu_binary *binary,
                              struct part **part, offkit_error *err)
{
    NEED((*part = NEW(&build->arena, struct part, 1)) && PUSH(&build->arena, &build->parts, *part));
    (*part)->binary = binary;
    return OFFKIT_OK;
}

static offkit_status plan_openmp(struct build *build, device_list devices, offkit_error *err)
{
    struct part *part;
    TRY(add_part(build, NULL, &part, err));
    if (!devices.count && !build->request->for_jit)
        FOR_EACH (named, build->program->devices)
            TRY(add_device(build, &devices, named->arch ? named->arch : named->triple, err));
    if (!devices.count)
        TRY(add_device(build, &devices, "host", err));
    FOR_EACH (device, devices)
        NEED(PUSH(&build->arena, &build->pieces,
                  (struct piece){part, {SIDE_OPENMP, build->program, *device}}));
    return OFFKIT_OK;
}

static offkit_status choose_vendor(struct build *build, device_list devices, offkit_error *err)
{
    const struct gpu_binary *first = &build->program->binaries.items[0];
    offkit_runtime vendor = build->request->options.runtime;
    if (vendor && vendor != OFFKIT_RUNTIME_CUDA && vendor != OFFKIT_RUNTIME_HIP)
        return invalid(err, "the runtime for gpu.launch_func must be cuda or hip");
    FOR_EACH (device, devices) {
        if (!build->request->options.runtime && vendor && device->vendor &&
            device->vendor != vendor)
            return invalid(err,
                           "%s: a program launches with one runtime, but the GPUs are of two "
                           "vendors; choose with --runtime",
                           first->location);
        vendor = vendor ? vendor : device->vendor;
    }
    FOR_EACH (object, first->objects)
        vendor = !vendor && object->is_selected ? object->device.vendor : vendor;
    if (!(build->vendor = vendor))
        return invalid(err, "%s: '%s' names no NVVM or ROCDL target; give one with --offload-arch",
                       first->location, first->name);
    return OFFKIT_OK;
}

static bool runs_on(const struct gpu_object *object, const struct device *device)
{
    struct target gpu, image;
    offkit_kind kind = image_kind(object->bytes);
    if (kind != OFFKIT_KIND_PTX)
        kind = object->device.vendor == OFFKIT_RUNTIME_HIP ? OFFKIT_KIND_AMDGPU : OFFKIT_KIND_CUBIN;
    return target_parse(device->arch, &gpu) && target_parse(object->device.arch, &image) &&
           target_rank(&gpu, kind, &image);
}

/* Takes the vendor's objects; if GPUs were named, only those that run on one. */
static offkit_status choose_objects(struct build *build, device_list gpus, struct part *part,
                                    offkit_error *err)
{
    const struct gpu_binary *binary = part->binary;
    FOR_EACH (gpu, gpus) {
        bool is_served = false;
        FOR_EACH (object, binary->objects)
            is_served |= runs_on(object, gpu);
        if (!is_served)
            return invalid(err, "%s: '%s' has no object that runs on %s", binary->location,
                           binary->name, gpu->arch);
    }
    FOR_EACH (object, binary->objects) {
        bool is_wanted = !gpus.count && object->device.vendor == build->vendor;
        FOR_EACH (gpu, gpus)
            is_wanted |= runs_on(object, gpu);
        NEED(!is_wanted ||
             PUSH(&build->arena, &build->pieces,
                  (struct piece){part, {.device = object->device}, true, object->bytes}));
    }
    return OFFKIT_OK;
}

static offkit_status choose_sides(struct build *build, device_list gpus, struct part *part,
                                  size_t index, offkit_error *err)
{
    if (!gpus.count)
        FOR_EACH (object, part->binary->objects) {
            if (object->device.vendor == build->vendor)
                TRY(add_device(build, &gpus, object->device.arch, err));
        }
    FOR_EACH (gpu, gpus)
        NEED(PUSH(&build->arena, &build->pieces,
                  (struct piece){part, {SIDE_GPU_MODULE, build->program, *gpu, index}}));
    return OFFKIT_OK;
}

static offkit_status plan_binaries(struct build *build, device_list devices, offkit_error *err)
{
    device_list gpus = {0};
    TRY(choose_vendor(build, devices, err));
    FOR_EACH (device, devices)
        NEED(device->vendor != build->vendor || PUSH(&build->arena, &gpus, *device));
    for (size_t i = 0; i < build->program->binaries.count; i++) {
        size_t earlier = build->pieces.count;
        struct part *part;
        TRY(add_part(build, &build->program->binaries.items[i], &part, err));
        TRY(part->binary->is_source ? choose_sides(build, gpus, part, i, err)
                                    : choose_objects(build, gpus, part, err));
        if (build->pieces.count == earlier)
            return invalid(err, "%s: '%s' has nothing for %s", part->binary->location,
                           part->binary->name, offkit_runtime_name(build->vendor));
    }
    return OFFKIT_OK;
}

offkit_status build_plan(struct build *build, const struct request *request, offkit_error *err)
{
    device_list devices = {0};
    *build = (struct build){request};
    TRY(request->mlir->load(request->sources, &request->options, &build->program, err));
    FOR_EACH (name, request->options.targets)
        TRY(add_device(build, &devices, *name, err));
    if (build->program->uses_openmp)
        TRY(plan_openmp(build, devices, err));
    return build->program->binaries.count ? plan_binaries(build, devices, err) : OFFKIT_OK;
}
