/* Laying the tables out in bytes, for a particular host. */
#include "register/tables.h"

#include "container/bundle.h"
#include "container/fatbin.h"
#include "container/offload.h"

/* A small-model x86-64 program needs its code and data within 2 GiB, and linkers put images between
 * the two. The one place beyond them that every linker knows by name is .lrodata. */
#define FAR ".lrodata"

const char *area_section(const struct tables *tables, enum area area)
{
    switch (area) {
    case AREA_ENTRIES: return OWN_ENTRIES_SECTION;
    case AREA_CUDA_WRAPPERS: return FATBIN_WRAPPER_SECTION;
    case AREA_HIP_WRAPPERS: return BUNDLE_WRAPPER_SECTION;
    case AREA_OPENMP_IMAGES: return tables->is_far ? FAR OFFLOAD_SECTION : OFFLOAD_SECTION;
    case AREA_CUDA_IMAGES: return tables->is_far ? FAR FATBIN_SECTION : FATBIN_SECTION;
    case AREA_HIP_IMAGES: return tables->is_far ? FAR BUNDLE_SECTION : BUNDLE_SECTION;
    default: return NULL;
    }
}

static unsigned field_width(const struct field *field, const struct abi *abi)
{
    return field->type >= FIELD_SIZE ? abi->word_size : 2U << field->type;
}

/* Where a field goes in a record whose earlier fields end at `end`. */
static uint64_t field_offset(uint64_t end, const struct field *field, const struct abi *abi)
{
    unsigned alignment = MIN_OF(field_width(field, abi), abi->largest_alignment);
    return (end + alignment - 1) & ~(uint64_t)(alignment - 1);
}

static uint64_t record_size(const struct datum *datum, const struct abi *abi)
{
    uint64_t end = 0, alignment = 1;
    for (const struct field *field = datum->fields.items;
         field < datum->fields.items + datum->record_fields; field++) {
        end = field_offset(end, field, abi) + field_width(field, abi);
        alignment = MAX_OF(alignment, field_offset(1, field, abi));
    }
    return align_up(end, alignment);
}

void tables_place(struct tables *tables, const struct abi *abi)
{
    FOR_EACH (item, tables->data) {
        struct datum *datum = *item;
        datum->stride = datum->record_type ? record_size(datum, abi) : 1;
        if (datum->record_type)
            datum->size = datum->fields.count / datum->record_fields * datum->stride;
        datum->offset = align_up(tables->area_size[datum->area], datum->alignment);
        tables->area_size[datum->area] = datum->offset + datum->size;
        tables->area_alignment[datum->area] =
            MAX_OF(tables->area_alignment[datum->area], datum->alignment);
    }
}

void datum_store(const struct datum *datum, const struct abi *abi, uint8_t *out,
                 pointer_resolver *resolve, void *context)
{
    const struct field *field = datum->fields.items;
    for (uint64_t record = 0; record < datum->size; record += datum->stride) {
        for (uint64_t i = 0, at = 0; i < datum->record_fields;
             i++, at += field_width(field++, abi)) {
            at = field_offset(at, field, abi);
            uint64_t value = field->type != FIELD_POINTER ? field->value
                             : field->target
                                 ? resolve(context, datum->offset + record + at, field->target,
                                           field->value * field->target->stride)
                                 : 0;
            store_uint(out + record + at, field_width(field, abi), abi->big_endian, value);
        }
    }
}
