#include "container/fatbin.h"

#include "container/fatbin_fields.h"
#include "container/store.h"
#include "target/target.h"

enum { FIRST_SM_WITH_COMPATIBILITY = 100 };

static offkit_status check_image(const offkit_image *image, offkit_error *err)
{
    if (image_of(image)->header.size || image->kind == OFFKIT_KIND_CUBIN ||
        image->kind == OFFKIT_KIND_PTX)
        return OFFKIT_OK;
    if (image->kind == OFFKIT_KIND_LTOIR)
        return invalid(err,
                       "LTO-IR can be copied from a fatbin, but only fatbinary can add it to one");
    return invalid(err, "a fatbin holds cubins and PTX, not %s images%s%s; use --format offload",
                   offkit_kind_name(image->kind), image->triple ? " for " : "",
                   image->triple ? image->triple : "");
}

/* PTX must have the options record even when it is empty: without it nvlink crashes. */
static void append_options(struct buffer *header, span compatibility)
{
    uint8_t record[8];
    store_le(record, 4, ENTRY_SIZE + sizeof record);
    store_le(record + 4, 4, compatibility.size);
    buffer_append(header, record, sizeof record);
    buffer_fill(header, 0, 1);
    buffer_append(header, compatibility.data, compatibility.size);
    buffer_fill(header, 0, (size_t)align_up(header->size, ALIGNMENT) - header->size);
}

/* The header that fatbinary would write, but for its sizes and its target. */
static offkit_status new_header(struct payload_reader *reader, const offkit_image *image,
                                const struct target *target, struct buffer *header,
                                offkit_error *err)
{
    struct identity identity;
    span bytes;
    TRY(image_read(reader, image, &bytes, err));
    TRY_IMAGE(image_identify(bytes, &identity, err), image);
    bool is_ptx = image->kind == OFFKIT_KIND_PTX;
    bool has_compatibility = !is_ptx && target->sm >= FIRST_SM_WITH_COMPATIBILITY;
    buffer_fill(header, 0, ENTRY_SIZE);
    if (is_ptx || has_compatibility)
        append_options(header, identity.compatibility);
    NEED(!header->failed);
    store_le(header->data + ENTRY_KIND, 2, is_ptx ? KIND_PTX : KIND_CUBIN);
    store_le(header->data + ENTRY_VERSION, 2, CURRENT_ENTRY_VERSION);
    store_le(header->data + ENTRY_HEADER_SIZE, 4, header->size);
    store_le(header->data + ENTRY_OPTIONS, 4, header->size > ENTRY_SIZE ? ENTRY_SIZE : 0);
    store_le(header->data + ENTRY_MINOR, 2, identity.minor);
    store_le(header->data + ENTRY_MAJOR, 2, identity.major);
    store_le(header->data + ENTRY_FLAGS, 8,
             FLAG_64_BIT | FLAG_LINUX | (has_compatibility ? FLAG_HAS_COMPATIBILITY : 0));
    return OFFKIT_OK;
}

static void replace_flags(struct buffer *header, uint64_t mask, uint64_t flags)
{
    uint64_t old = load_le64(span_of(header->data, header->size), ENTRY_FLAGS);
    store_le(header->data + ENTRY_FLAGS, 8, (old & ~mask) | flags);
}

static void set_target(struct buffer *header, const struct target *target)
{
    store_le(header->data + ENTRY_SM, 4, target->sm);
    replace_flags(header, FLAG_ARCH_SPECIFIC | FLAG_FAMILY_SPECIFIC,
                  target->suffix == 'a'   ? FLAG_ARCH_SPECIFIC
                  : target->suffix == 'f' ? FLAG_FAMILY_SPECIFIC
                                          : 0);
}

static void set_compression(struct buffer *header, const struct stored_image *stored)
{
    store_le(header->data + ENTRY_COMPRESSED_SIZE, 4, stored->codec ? stored->payload.size : 0);
    store_le(header->data + ENTRY_UNPACKED_SIZE, 8, stored->codec ? stored->size : 0);
    replace_flags(header, FLAG_LZ4 | FLAG_ZSTD,
                  stored->codec == OFFKIT_CODEC_ZSTD ? FLAG_ZSTD
                  : stored->codec                    ? FLAG_LZ4
                                                     : 0);
}

/* An entry that came from a fatbin keeps its header, with all that we do not understand. */
static offkit_status write_entry(struct payload_reader *reader, const offkit_image *image,
                                 const struct stored_image *stored, struct rope *out,
                                 offkit_error *err)
{
    CLEANUP(buffer_free) struct buffer header = {0};
    span kept = image_of(image)->header;
    struct target target;
    bool has_target = target_parse(image->arch, &target) && target.vendor == VENDOR_NVIDIA;
    if (kept.size)
        buffer_append(&header, kept.data, kept.size);
    else if (has_target)
        TRY(new_header(reader, image, &target, &header, err));
    else
        return image_failure(err, image, OFFKIT_INVALID,
                             "a fatbin needs an arch such as sm_90, not '%s'",
                             image->arch ? image->arch : "");
    NEED(!header.failed);
    if (has_target)
        set_target(&header, &target);
    if (!kept.size || !fatbin_is_opaque(kept))
        set_compression(&header, stored);
    uint64_t padded = align_up(stored->payload.size, ALIGNMENT);
    store_le(header.data + ENTRY_PADDED_SIZE, 8, padded);
    rope_copy(out, header.data, header.size);
    rope_payload(out, stored->payload);
    rope_zeros(out, padded - stored->payload.size);
    return OFFKIT_OK;
}

offkit_status fatbin_write(const struct layout *layout, offkit_images images, struct rope *out,
                           offkit_error *err)
{
    CLEANUP(payload_reader_free) struct payload_reader reader = {0};
    struct rope entries = {.arena = out->arena};
    struct stored_image *stored;
    FOR_EACH (image, images)
        TRY_IMAGE(check_image(*image, err), *image);
    TRY(images_store(out->arena, layout, images, &stored, err));
    for (size_t i = 0; i < images.count; i++)
        TRY(write_entry(&reader, images.items[i], &stored[i], &entries, err));
    if (entries.size > LARGEST_FATBIN - HEADER_SIZE)
        return failure(
            err, OFFKIT_LIMIT,
            "the fatbin would have %" PRIu64
            " bytes, and the driver reads less than 2 GiB; use --compress or fewer images",
            entries.size);

    uint8_t header[HEADER_SIZE] = MAGIC;
    store_le(header + HEADER_VERSION, 2, 1);
    store_le(header + HEADER_OWN_SIZE, 2, HEADER_SIZE);
    store_le(header + HEADER_ENTRIES_SIZE, 8, entries.size);
    rope_copy(out, header, sizeof header);
    rope_append(out, &entries);
    return OFFKIT_OK;
}
