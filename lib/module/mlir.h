/* What the MLIR module offers. MLIR aborts on some input and frees little, so all but the JIT is
 * for use in a child process. */
#pragma once

#include "module/child.h"
#include "module/module.h"

#include <offkit/compile.h>

/* What device code is compiled for. */
struct device {
    const char *triple;
    const char *arch;      /* NULL for a CPU */
    offkit_runtime vendor; /* CUDA or HIP for a GPU */
};

static inline bool same_cpu(const char *triple, const char *other)
{
    return span_equal(span_of(triple, strcspn(triple, "-")), span_of(other, strcspn(other, "-")));
}

/* As with nvcc, only GPU code is optimised unless the caller asks. */
static inline char optimization_for(const offkit_link_options *options, bool is_gpu)
{
    return options->optimization ? options->optimization : is_gpu ? '2' : '0';
}

/* A `#gpu.object`. */
struct gpu_object {
    struct device device;
    span bytes;
    bool is_selected; /* MLIR would embed this one */
};

/* A kernel's first launch. */
struct gpu_launch {
    const char *kernel, *location;
    const char *handle; /* a symbol that the host code defines, except for the JIT */
};

/* A `gpu.binary`, or a `gpu.module`, whose objects have no bytes yet. */
struct gpu_binary {
    const char *name, *location;
    bool is_source;
    VEC(struct gpu_object) objects;
    const char *handle_prefix; /* for the names of its kernels' handles */
    VEC(struct gpu_launch) launched;
};

/* What a loaded program holds. */
struct outline {
    const char *host;
    bool is_fortran;
    bool uses_openmp; /* has regions or maps, or something that is `declare target` */
    uint32_t requirements;
    VEC(struct device) devices; /* that its modules name */
    VEC(offkit_source_region) regions;
    VEC(struct gpu_binary) binaries;
};

enum stage { STAGE_BINARY, STAGE_MLIR, STAGE_LLVM };

/* One LLVM module to make. In binary, the host's is an object and a device's is bitcode. */
struct side {
    enum { SIDE_HOST, SIDE_OPENMP, SIDE_GPU_MODULE } kind;
    struct outline *program;
    struct device device; /* for the host, only the vendor that it launches with */
    size_t binary;        /* of a SIDE_GPU_MODULE */
    enum stage stage;
    bool for_jit;
};

/* What a host object for the JIT defines. */
#define JIT_ENTRIES "offkit.entries" /* an offkit_bytes */
#define JIT_START "offkit.start"     /* int (int, char **, char **): constructors, then main */

struct jit;

struct mlir_module {
    const char *version;
    /* Parses, lowers and checks. Each source has its bytes, and `options->link` is complete. */
    offkit_status (*load)(offkit_sources sources, const offkit_compile_options *options,
                          struct outline **program, offkit_error *err);
    /* Only parses, and fills in the binaries. */
    offkit_status (*find_binaries)(offkit_source source, struct outline **program,
                                   offkit_error *err);
    /* Takes a `struct side`. It consumes the program, so each side needs a child of its own. */
    child_task *translate;
    /* After `translate` or the code generator has died: fails with the place of the cause. */
    child_task *blame;

    offkit_status (*jit_open)(span object, struct jit **jit, offkit_error *err);
    offkit_status (*jit_add_archive)(struct jit *jit, const char *path, offkit_error *err);
    offkit_status (*jit_define)(struct jit *jit, const char *name, void *address,
                                offkit_error *err);
    /* The first call links the object, with this process's symbols as a last resort. */
    offkit_status (*jit_lookup)(struct jit *jit, const char *name, void **address,
                                offkit_error *err);
};

/* A child's result is a sequence of these fields. Each ends with a NUL that is not counted. */
static inline void put_field(struct buffer *out, span bytes)
{
    buffer_append(out, &bytes.size, sizeof bytes.size);
    buffer_append(out, bytes.data, bytes.size);
    buffer_fill(out, 0, 1);
}

static inline span take_field(span *rest)
{
    uint64_t size = load_uint(*rest, 0, sizeof(size_t), __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    span field = span_first(span_from(*rest, sizeof(size_t)), size);
    *rest = span_from(*rest, sizeof(size_t) + size + 1);
    return field;
}

static inline const char *take_text(span *rest)
{
    return (const char *)take_field(rest).data;
}

#define PUT_VALUE(out, variable) put_field(out, span_of(&(variable), sizeof(variable)))
#define TAKE_VALUE(rest, variable) memcpy(&(variable), take_field(rest).data, sizeof(variable))

static inline offkit_status mlir_module_load(const struct mlir_module **module, offkit_error *err)
{
    return module_load("mlir", "MLIR 22 (Debian: libmlir-22-dev and llvm-22-dev)",
                       (const void **)module, err);
}
