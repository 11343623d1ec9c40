/* Everything that a wrapped object holds apart from the stub's code, described once and for no
 * host in particular. It then becomes an ELF object, C source, or memory in this process. */
#pragma once

#include "base/output.h"
#include "register/plan.h"

/* Each but the first is a section. */
enum area {
    AREA_EXTERNAL, /* defined elsewhere */
    AREA_STATE,
    AREA_ZEROS,
    AREA_NAMES,
    AREA_ENTRIES,
    AREA_CUDA_WRAPPERS,
    AREA_HIP_WRAPPERS,
    AREA_OPENMP_IMAGES,
    AREA_CUDA_IMAGES,
    AREA_HIP_IMAGES,
    AREA_COUNT,
};

enum field_type { FIELD_U16, FIELD_U32, FIELD_U64, FIELD_SIZE, FIELD_POINTER };

/* A pointer is to element `value` of `target`, or null. */
struct field {
    enum field_type type;
    uint64_t value;
    const struct datum *target;
};

/* An array of records from stub.h, or of bytes. */
struct datum {
    size_t number;
    enum area area;
    const char *symbol; /* if it is external or exported */
    bool is_weak, is_hidden, is_function;
    uint32_t alignment;

    const char *record_type; /* NULL for bytes */
    size_t record_fields;
    VEC(struct field) fields;

    struct rope bytes;
    uint64_t size; /* of bytes, if zeros follow them */

    uint64_t offset, stride; /* set by tables_place(), as is the size of records */
};

struct tables {
    const struct plan *plan;
    VEC(struct datum *) data;
    struct datum *root, *names;
    bool is_far, has_managed;
    uint64_t area_size[AREA_COUNT];
    uint32_t area_alignment[AREA_COUNT];
};

/* How a host lays out records. */
struct abi {
    unsigned word_size, largest_alignment;
    bool big_endian;
};

offkit_status tables_build(const struct plan *plan, struct tables *tables, offkit_error *err);

/* The section of an area, or NULL if it is the compiler's choice. */
const char *area_section(const struct tables *tables, enum area area);
/* Gives each datum its offset in its area. */
void tables_place(struct tables *tables, const struct abi *abi);
/* Writes a datum's records to `out`. `resolve` gives what to store for a pointer at `offset` in the
 * datum's area, to `addend` bytes into `target`. */
typedef uint64_t pointer_resolver(void *context, uint64_t offset, const struct datum *target,
                                  uint64_t addend);
void datum_store(const struct datum *datum, const struct abi *abi, uint8_t *out,
                 pointer_resolver *resolve, void *context);

offkit_status emit_object(struct tables *tables, struct rope *out, offkit_error *err);
offkit_status emit_c(const struct tables *tables, struct output *out, offkit_error *err);
void emit_header(const struct tables *tables, struct buffer *out);
