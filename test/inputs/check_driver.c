/* A stand-in for libcuda.so.1 and libhsa-runtime64.so.1, whose GPUs the environment describes:
 *
 *   MOCK_SM="90 86"  MOCK_CUDA=12020  MOCK_CUDA_ERROR=999  MOCK_ISA="gfx90a:xnack- gfx1100"
 *
 * It is compiled against the vendors' own headers, so their numbers and signatures are the test. */
#include <cuda.h>
#include <hsa/hsa.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is_started;

/* The word at `index` in a variable's value, or NULL. */
static const char *word(const char *variable, uint64_t index)
{
    static char found[64];
    const char *text = getenv(variable);
    for (int length; text && sscanf(text, "%63s%n", found, &length) == 1; text += length)
        if (index-- == 0)
            return found;
    return NULL;
}

CUresult cuInit(unsigned flags)
{
    is_started = flags == 0;
    if (word("MOCK_CUDA_ERROR", 0))
        return (CUresult)atoi(word("MOCK_CUDA_ERROR", 0));
    return word("MOCK_SM", 0) ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = word("MOCK_CUDA", 0) ? atoi(word("MOCK_CUDA", 0)) : CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    for (*count = 0; word("MOCK_SM", *count);)
        ++*count;
    return is_started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = 100 + ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    int sm = atoi(word("MOCK_SM", device - 100));
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = sm / 10; return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = sm % 10; return CUDA_SUCCESS;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

hsa_status_t hsa_init(void)
{
    return word("MOCK_ISA", 0) ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

hsa_status_t hsa_shut_down(void)
{
    return HSA_STATUS_SUCCESS;
}

/* Agent 0 is the CPU. */
hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data)
{
    hsa_status_t status = visit((hsa_agent_t){0}, data);
    for (uint64_t i = 1; !status && word("MOCK_ISA", i - 1); i++)
        status = visit((hsa_agent_t){i}, data);
    return status;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
    if (attribute == HSA_AGENT_INFO_DEVICE)
        *(hsa_device_type_t *)value = agent.handle ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU;
    else if (attribute == HSA_AGENT_INFO_ISA && agent.handle)
        *(hsa_isa_t *)value = (hsa_isa_t){agent.handle};
    else
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value)
{
    char name[128];
    snprintf(name, sizeof name, "amdgcn-amd-amdhsa--%s", word("MOCK_ISA", isa.handle - 1));
    if (attribute == HSA_ISA_INFO_NAME_LENGTH)
        *(uint32_t *)value = (uint32_t)strlen(name);
    else if (attribute == HSA_ISA_INFO_NAME)
        memcpy(value, name, strlen(name));
    else
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    return HSA_STATUS_SUCCESS;
}
