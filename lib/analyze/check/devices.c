/* Asking the installed drivers which GPUs there are.
 *
 * For AMD it is the HSA runtime that is asked, as HIP and libomptarget do. Unlike the kernel's own
 * list, its answer follows HSA_XNACK, HSA_OVERRIDE_GFX_VERSION and ROCR_VISIBLE_DEVICES. */
#include "base/error.h"
#include "support/text.h"
#include "target/driver.h"
#include "target/target.h"

#include <dlfcn.h>
#include <offkit/check.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CUDA_LIBRARY "libcuda.so.1"
#define HSA_LIBRARY "libhsa-runtime64.so.1"
/* ROCm's installer does not always tell the dynamic loader of this folder. */
#define ROCM_FOLDER "/opt/rocm/lib/"

static void add_device(struct buffer *list, const struct target *gpu, unsigned cuda)
{
    offkit_device device = {target_name(gpu), cuda};
    const offkit_device *known = (const void *)list->data;
    for (size_t i = 0; i < list->size / sizeof device; i++)
        if (same_text(known[i].gpu.name, device.gpu.name))
            return;
    buffer_append(list, &device, sizeof device);
}

/* Sets the function pointer `api.name`. ISO C has no cast from dlsym()'s result to one. */
#define BIND(library, api, name) bind_function(library, #name, (void *)&(api).name)
static bool bind_function(void *library, const char *name, void *pointer)
{
    void *address = dlsym(library, name);
    memcpy(pointer, (const void *)&address, sizeof address);
    return address != NULL;
}

struct cuda {
    int (*cuInit)(unsigned flags);
    int (*cuDriverGetVersion)(int *version);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int ordinal);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
};

/* Returns the first CUresult that is not 0. */
static int list_cuda_devices(const struct cuda *cuda, struct buffer *list)
{
    enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };
    int code, version = 0, count = 0, device = 0, major = 0, minor = 0;
    if ((code = cuda->cuInit(0)) || (code = cuda->cuDriverGetVersion(&version)) ||
        (code = cuda->cuDeviceGetCount(&count)))
        return code;
    for (int i = 0; i < count; i++) {
        if ((code = cuda->cuDeviceGet(&device, i)) ||
            (code = cuda->cuDeviceGetAttribute(&major, CAPABILITY_MAJOR, device)) ||
            (code = cuda->cuDeviceGetAttribute(&minor, CAPABILITY_MINOR, device)))
            return code;
        add_device(list, &(struct target){VENDOR_NVIDIA, (uint32_t)(major * 10 + minor)},
                   (unsigned)version);
    }
    return 0;
}

static offkit_status ask_nvidia(struct buffer *list, offkit_error *err)
{
    enum { ERROR_STUB_LIBRARY = 34, ERROR_NO_DEVICE = 100 };
    struct cuda cuda;
    void *library = dlopen(CUDA_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return failure(err, OFFKIT_ABSENT, "%s", dlerror());
    if (!BIND(library, cuda, cuInit) || !BIND(library, cuda, cuDriverGetVersion) ||
        !BIND(library, cuda, cuDeviceGetCount) || !BIND(library, cuda, cuDeviceGet) ||
        !BIND(library, cuda, cuDeviceGetAttribute))
        return failure(err, OFFKIT_ABSENT, CUDA_LIBRARY " is not NVIDIA's driver");
    int code = list_cuda_devices(&cuda, list);
    if (code == ERROR_STUB_LIBRARY)
        return failure(err, OFFKIT_ABSENT, CUDA_LIBRARY " is the toolkit's stub, not a driver");
    if (code && code != ERROR_NO_DEVICE)
        return failure(err, OFFKIT_SYSTEM, CUDA_LIBRARY " fails with error %d", code);
    return list->size ? OFFKIT_OK : failure(err, OFFKIT_ABSENT, CUDA_LIBRARY " reports none");
}

struct hsa_handle {
    uint64_t handle;
};

struct hsa {
    int (*hsa_init)(void);
    int (*hsa_shut_down)(void);
    int (*hsa_iterate_agents)(int (*visit)(struct hsa_handle agent, void *data), void *data);
    int (*hsa_agent_get_info)(struct hsa_handle agent, int attribute, void *value);
    int (*hsa_isa_get_info_alt)(struct hsa_handle isa, int attribute, void *value);
    struct buffer *list;
};

/* Returns the first hsa_status_t that is not 0. */
static int add_agent(struct hsa_handle agent, void *data)
{
    enum { AGENT_DEVICE = 17, AGENT_ISA = 19, DEVICE_GPU = 1, ISA_NAME_LENGTH = 0, ISA_NAME = 1 };
    enum { ERROR_INVALID_ISA_NAME = 0x1017 };
    const struct hsa *hsa = data;
    int code, type = 0;
    uint32_t length = 0;
    struct hsa_handle isa;
    struct target gpu;
    char name[128] = "";
    if ((code = hsa->hsa_agent_get_info(agent, AGENT_DEVICE, &type)) || type != DEVICE_GPU ||
        (code = hsa->hsa_agent_get_info(agent, AGENT_ISA, &isa)) ||
        (code = hsa->hsa_isa_get_info_alt(isa, ISA_NAME_LENGTH, &length)) ||
        (length < sizeof name && (code = hsa->hsa_isa_get_info_alt(isa, ISA_NAME, name))))
        return code;
    if (!target_parse(name, &gpu))
        return ERROR_INVALID_ISA_NAME;
    add_device(hsa->list, &gpu, 0);
    return 0;
}

static offkit_status ask_amd(struct buffer *list, offkit_error *err)
{
    struct hsa hsa = {.list = list};
    size_t before = list->size;
    void *library = dlopen(HSA_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    /* An attempt on a file that is not there would replace the first one's error. */
    if (!library && access(ROCM_FOLDER HSA_LIBRARY, F_OK) == 0)
        library = dlopen(ROCM_FOLDER HSA_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return failure(err, OFFKIT_ABSENT, "%s", dlerror());
    if (!BIND(library, hsa, hsa_init) || !BIND(library, hsa, hsa_shut_down) ||
        !BIND(library, hsa, hsa_iterate_agents) || !BIND(library, hsa, hsa_agent_get_info) ||
        !BIND(library, hsa, hsa_isa_get_info_alt))
        return failure(err, OFFKIT_ABSENT, HSA_LIBRARY " is not an HSA runtime");
    int code = hsa.hsa_init();
    if (code)
        return failure(err, OFFKIT_ABSENT, HSA_LIBRARY " cannot start, with status %#x", code);
    code = hsa.hsa_iterate_agents(add_agent, &hsa);
    hsa.hsa_shut_down();
    if (code)
        return failure(err, OFFKIT_SYSTEM, HSA_LIBRARY " fails with status %#x", code);
    return list->size > before ? OFFKIT_OK
                               : failure(err, OFFKIT_ABSENT, HSA_LIBRARY " reports none");
}

offkit_status offkit_devices_find(offkit_devices *devices, offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer list = {0};
    offkit_error nvidia, amd;
    *devices = (offkit_devices){0};
    offkit_status of_nvidia = ask_nvidia(&list, &nvidia), of_amd = ask_amd(&list, &amd);
    NEED(!list.failed);
    /* A driver that is there and fails may be hiding the very GPU that was meant. */
    if (of_nvidia == OFFKIT_SYSTEM || of_amd == OFFKIT_SYSTEM)
        return failure(err, OFFKIT_SYSTEM, "cannot list the GPUs (%s); name one, as in sm_90",
                       of_nvidia == OFFKIT_SYSTEM ? nvidia.message : amd.message);
    if (of_nvidia && of_amd)
        return failure(err, OFFKIT_ABSENT, "no GPU is found (%s; %s); name one, as in sm_90",
                       nvidia.message, amd.message);
    *devices = (offkit_devices){(const void *)list.data, list.size / sizeof(offkit_device)};
    list = (struct buffer){0};
    return OFFKIT_OK;
}

offkit_status offkit_driver_parse(const char *text, unsigned *cuda, offkit_error *err)
{
    enum { FIRST_BRANCH = 100, LAST_BRANCH = 9999 };
    const char *digits = text + strspn(text, " \t");
    digits += *digits == 'r' || *digits == 'R';
    const char *rest = digits + strspn(digits, "0123456789.");
    char *end;
    unsigned long major = strtoul(digits, &end, 10);
    unsigned long minor = *end == '.' ? strtoul(end + 1, NULL, 10) : 0;
    *cuda = major >= FIRST_BRANCH ? cuda_of_branch((unsigned)major)
            : minor < 100         ? CUDA_RELEASE((unsigned)major, (unsigned)minor)
                                  : 0;
    if (rest[strspn(rest, " \t\r\n")] || !major || major > LAST_BRANCH || !*cuda)
        return invalid(err, "unknown driver '%s'; use a version like 550.54, or CUDA's, like 12.4",
                       text);
    return OFFKIT_OK;
}
