/* Launching a wrapped OpenMP kernel, and defining one for the CPU device. This header needs only
 * libomptarget, not liboffkit.
 *
 *     OFFKIT_KERNEL(scale, (int, n), (float *, x)) { ... }                       in the image
 *     offkit_launch(k_scale, 1, 1, OFFKIT_VALUE(n), OFFKIT_INOUT(x, n * 4));     in the program
 *
 * LLVM 23 passes arguments differently from 19 to 22. Define OFFKIT_LLVM as the runtime's release
 * when compiling a kernel for it; in the program, the header from `offkit wrap` does that. */
#ifndef OFFKIT_LAUNCH_H
#define OFFKIT_LAUNCH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
#define OFFKIT_C_LINKAGE_ extern "C"
#else
#define OFFKIT_C_LINKAGE_ extern
#endif

/** The device to use. The default is the runtime's own, which OMP_DEFAULT_DEVICE sets. Like
 *  OFFKIT_LLVM it is read where a macro is used, and it may be any expression. */
#ifndef OFFKIT_DEVICE
#define OFFKIT_DEVICE (-1)
#endif
#ifndef OFFKIT_LLVM
#define OFFKIT_LLVM 22
#endif

typedef enum offkit_passing {
    OFFKIT_PASS_VALUE = 0,
    OFFKIT_PASS_IN = 1,
    OFFKIT_PASS_OUT = 2,
    OFFKIT_PASS_INOUT = 3
} offkit_passing;

/** A kernel's argument. */
typedef struct offkit_argument {
    const void *data;
    size_t size;
    offkit_passing passing;
} offkit_argument;

static inline offkit_argument offkit_argument_of(const void *data, size_t size,
                                                 offkit_passing passing)
{
    offkit_argument argument = {data, size, passing};
    return argument;
}

/** A variable's value, or a pointer that is already the device's. With OpenMP it may be no larger
 *  than a pointer. */
#define OFFKIT_VALUE(variable) offkit_argument_of(&(variable), sizeof(variable), OFFKIT_PASS_VALUE)
/** A buffer, copied to the device before the launch, back after it, or both. */
#define OFFKIT_IN(pointer, bytes) offkit_argument_of(pointer, bytes, OFFKIT_PASS_IN)
#define OFFKIT_OUT(pointer, bytes) offkit_argument_of(pointer, bytes, OFFKIT_PASS_OUT)
#define OFFKIT_INOUT(pointer, bytes) offkit_argument_of(pointer, bytes, OFFKIT_PASS_INOUT)

enum { OFFKIT_MOST_ARGUMENTS = 64 };

/** `int offkit_launch(kernel, teams, threads, ARGUMENT...)` runs a kernel and waits for it. The CPU
 *  device calls the kernel once, whatever the teams and threads. On a GPU, 0 lets the runtime
 *  choose for an OpenMP region, and fails for any other kernel. Gives 0 if the kernel ran, and
 *  otherwise -1: there is no device, or an argument does not fit. */
#define offkit_launch(...)                                                                         \
    OFFKIT_LAUNCH_(__VA_ARGS__, offkit_argument_of(NULL, 0, OFFKIT_PASS_VALUE))

/** Copy the first `bytes` of a wrapped variable to and from the device, by way of its host shadow.
 *  They give 0, or -1 if there is no device or the variable is smaller. */
#define offkit_copy_to(variable, source, bytes)                                                    \
    offkit_copy_(OFFKIT_DEVICE, (void *)(variable), __builtin_object_size(variable, 0),            \
                 (void *)(source), bytes, OFFKIT_PASS_IN)
#define offkit_copy_from(destination, variable, bytes)                                             \
    offkit_copy_(OFFKIT_DEVICE, (void *)(variable), __builtin_object_size(variable, 0),            \
                 destination, bytes, OFFKIT_PASS_OUT)

/** `OFFKIT_KERNEL(name, (type, parameter)...) { body }` defines a kernel for the CPU device, with
 *  up to 16 parameters, each no larger than a pointer. Build the image with
 *  `cc -shared -fPIC -Wl,-Bsymbolic`. */
#define OFFKIT_KERNEL(...) OFFKIT_KERNEL_(OFFKIT_COUNT_(__VA_ARGS__), __VA_ARGS__, ~)

/* The rest is how the above is done. */

/* libomptarget's KernelArgsTy. */
struct offkit_kernel_arguments_ {
    uint32_t version, count;
    void **bases, **pointers;
    int64_t *sizes, *types;
    void **names, **mappers;
    uint64_t trip_count, flags;
    uint32_t teams[3], threads[3], shared_bytes;
};

enum {
    OFFKIT_MAP_ALWAYS_ = 0x4,
    OFFKIT_MAP_PARAMETER_ = 0x20,
    OFFKIT_MAP_LITERAL_ = 0x100,
    OFFKIT_MAP_PRESENT_ = 0x1000
};

/* Under names of our own, so that they cannot clash with another header's declarations. */
typedef int offkit_launcher_(void *, int64_t, int32_t, int32_t, const void *,
                             struct offkit_kernel_arguments_ *);
OFFKIT_C_LINKAGE_ offkit_launcher_ offkit_target_kernel_ __asm__("__tgt_target_kernel");
OFFKIT_C_LINKAGE_ void offkit_target_update_(void *, int64_t, int32_t, void **, void **, int64_t *,
                                             int64_t *, void **,
                                             void **) __asm__("__tgt_target_data_update_mapper");
OFFKIT_C_LINKAGE_ int offkit_device_count_(void) __asm__("omp_get_num_devices");

static inline int offkit_launch_with_(offkit_launcher_ *launcher, int llvm, int64_t device,
                                      const void *kernel, uint32_t teams, uint32_t threads,
                                      const offkit_argument *arguments, size_t count)
{
    void *pointers[OFFKIT_MOST_ARGUMENTS + 1];
    int64_t sizes[OFFKIT_MOST_ARGUMENTS + 1], types[OFFKIT_MOST_ARGUMENTS + 1];
    struct offkit_kernel_arguments_ launch;
    if (count > OFFKIT_MOST_ARGUMENTS)
        return -1;
    for (size_t i = 0; i < count; i++) {
        const offkit_argument *argument = &arguments[i];
        int by_value = argument->passing == OFFKIT_PASS_VALUE;
        if (by_value && argument->size > sizeof(void *))
            return -1;
        pointers[i] = by_value ? NULL : (void *)(uintptr_t)argument->data;
        if (by_value)
            memcpy((void *)&pointers[i], argument->data, argument->size);
        sizes[i] = (int64_t)argument->size;
        types[i] = OFFKIT_MAP_PARAMETER_ | (by_value ? (int)OFFKIT_MAP_LITERAL_
                                                     : OFFKIT_MAP_ALWAYS_ | (int)argument->passing);
    }
    /* Up to 22 the runtime adds a pointer of its own in front. From 23 we make room for it last. */
    pointers[count] = NULL;
    sizes[count] = 0;
    types[count] = OFFKIT_MAP_PARAMETER_ | OFFKIT_MAP_LITERAL_;

    memset(&launch, 0, sizeof launch);
    launch.version = llvm >= 23 ? 5 : 3;
    launch.count = (uint32_t)count + (llvm >= 23);
    launch.bases = launch.pointers = pointers;
    launch.sizes = sizes;
    launch.types = types;
    launch.teams[0] = teams;
    launch.threads[0] = threads;
    return launcher(NULL, device, (int32_t)teams, (int32_t)threads, kernel, &launch) ? -1 : 0;
}

#define OFFKIT_LAUNCH_(kernel, teams, threads, ...)                                                \
    __extension__({                                                                                \
        const offkit_argument offkit_arguments_[] = {__VA_ARGS__};                                 \
        offkit_launch_with_(offkit_target_kernel_, OFFKIT_LLVM, OFFKIT_DEVICE, kernel, teams,      \
                            threads, offkit_arguments_,                                            \
                            sizeof offkit_arguments_ / sizeof offkit_arguments_[0] - 1);           \
    })

static inline int offkit_copy_(int64_t device, void *shadow, size_t shadow_size, void *host,
                               size_t bytes, offkit_passing direction)
{
    int64_t size = (int64_t)bytes, type = OFFKIT_MAP_PRESENT_ | (int)direction;
    if (bytes > shadow_size || offkit_device_count_() <= (device < 0 ? 0 : device))
        return -1;
    if (direction == OFFKIT_PASS_IN)
        memmove(shadow, host, bytes);
    offkit_target_update_(NULL, device, 1, &shadow, &shadow, &size, &type, NULL, NULL);
    if (direction == OFFKIT_PASS_OUT)
        memmove(host, shadow, bytes);
    return 0;
}

/* The runtime passes every argument as a pointer, so the exported function takes pointers and
 * calls the body with their bits. The section marks it as a kernel for `offkit wrap`. */
#define OFFKIT_KERNEL_(count, name, ...)                                                           \
    static inline void offkit_body_##name(int OFFKIT_EACH_(count, OFFKIT_DECLARE_, __VA_ARGS__));  \
    OFFKIT_C_LINKAGE_ void name(OFFKIT_SIGNATURE_(count, __VA_ARGS__))                             \
        __attribute__((section(".offkit.kernels"), visibility("default")));                        \
    void name(OFFKIT_SIGNATURE_(count, __VA_ARGS__))                                               \
    {                                                                                              \
        (void)offkit_first_;                                                                       \
        OFFKIT_EACH_(count, OFFKIT_LOAD_, __VA_ARGS__)                                             \
        offkit_body_##name(0 OFFKIT_EACH_(count, OFFKIT_PASS_, __VA_ARGS__));                      \
    }                                                                                              \
    static inline void offkit_body_##name(int offkit_unused_ __attribute__((unused)) OFFKIT_EACH_( \
        count, OFFKIT_DECLARE_, __VA_ARGS__))

#define OFFKIT_DECLARE_(type, name) , type name
#define OFFKIT_PASS_(type, name) , offkit_value_##name.value
#define OFFKIT_LOAD_(type, name)                                                                   \
    union {                                                                                        \
        void *bits;                                                                                \
        type value;                                                                                \
        char must_fit_in_a_pointer[sizeof(type) <= sizeof(void *) ? 1 : -1];                       \
    } offkit_value_##name = {OFFKIT_BITS_(name)};

#if OFFKIT_LLVM >= 23
#define OFFKIT_SIGNATURE_(count, ...) void **offkit_first_
#define OFFKIT_BITS_(name) (*(void **)*offkit_first_++)
#else
#define OFFKIT_SIGNATURE_(count, ...)                                                              \
    void *offkit_first_ OFFKIT_EACH_(count, OFFKIT_SLOT_, __VA_ARGS__)
#define OFFKIT_SLOT_(type, name) , void *offkit_bits_##name
#define OFFKIT_BITS_(name) offkit_bits_##name
#endif

#define OFFKIT_COUNT_(...)                                                                         \
    OFFKIT_PICK_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define OFFKIT_PICK_(name, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count
#define OFFKIT_EACH_(count, apply, ...) OFFKIT_EACH_##count(apply, __VA_ARGS__)
#define OFFKIT_EACH_0(apply, ...)
#define OFFKIT_EACH_1(apply, first, ...) apply first OFFKIT_EACH_0(apply, __VA_ARGS__)
#define OFFKIT_EACH_2(apply, first, ...) apply first OFFKIT_EACH_1(apply, __VA_ARGS__)
#define OFFKIT_EACH_3(apply, first, ...) apply first OFFKIT_EACH_2(apply, __VA_ARGS__)
#define OFFKIT_EACH_4(apply, first, ...) apply first OFFKIT_EACH_3(apply, __VA_ARGS__)
#define OFFKIT_EACH_5(apply, first, ...) apply first OFFKIT_EACH_4(apply, __VA_ARGS__)
#define OFFKIT_EACH_6(apply, first, ...) apply first OFFKIT_EACH_5(apply, __VA_ARGS__)
#define OFFKIT_EACH_7(apply, first, ...) apply first OFFKIT_EACH_6(apply, __VA_ARGS__)
#define OFFKIT_EACH_8(apply, first, ...) apply first OFFKIT_EACH_7(apply, __VA_ARGS__)
#define OFFKIT_EACH_9(apply, first, ...) apply first OFFKIT_EACH_8(apply, __VA_ARGS__)
#define OFFKIT_EACH_10(apply, first, ...) apply first OFFKIT_EACH_9(apply, __VA_ARGS__)
#define OFFKIT_EACH_11(apply, first, ...) apply first OFFKIT_EACH_10(apply, __VA_ARGS__)
#define OFFKIT_EACH_12(apply, first, ...) apply first OFFKIT_EACH_11(apply, __VA_ARGS__)
#define OFFKIT_EACH_13(apply, first, ...) apply first OFFKIT_EACH_12(apply, __VA_ARGS__)
#define OFFKIT_EACH_14(apply, first, ...) apply first OFFKIT_EACH_13(apply, __VA_ARGS__)
#define OFFKIT_EACH_15(apply, first, ...) apply first OFFKIT_EACH_14(apply, __VA_ARGS__)
#define OFFKIT_EACH_16(apply, first, ...) apply first OFFKIT_EACH_15(apply, __VA_ARGS__)

#endif
