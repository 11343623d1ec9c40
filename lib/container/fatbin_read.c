#include "container/fatbin.h"

#include "container/fatbin_fields.h"
#include "elf/read.h"

static offkit_kind kind_of(span header)
{
    switch (load_le16(header, ENTRY_KIND)) {
    case KIND_PTX: return OFFKIT_KIND_PTX;
    case KIND_CUBIN: return OFFKIT_KIND_CUBIN;
    case KIND_LTOIR: return OFFKIT_KIND_LTOIR;
    default: return OFFKIT_KIND_UNKNOWN;
    }
}

bool fatbin_is_opaque(span header)
{
    return (load_le64(header, ENTRY_FLAGS) & FLAG_OBFUSCATED) ||
           kind_of(header) == OFFKIT_KIND_UNKNOWN;
}

/* The bytes that the {offset, length} at `at` points to, `skipped` bytes on. */
static span pointed_to(span header, uint64_t at, uint64_t skipped)
{
    return span_first(span_from(header, load_le32(header, at) + skipped),
                      load_le32(header, at + 4));
}

static span options_of(span header, uint64_t skipped)
{
    uint32_t at = load_le32(header, ENTRY_OPTIONS);
    return at ? pointed_to(header, at, skipped) : (span){0};
}

bool fatbin_header_fits(span header, const struct identity *identity)
{
    if (fatbin_is_opaque(header) || identity->kind == OFFKIT_KIND_UNKNOWN)
        return true;
    if (identity->kind != kind_of(header))
        return false;
    if (identity->kind == OFFKIT_KIND_PTX)
        return identity->major == load_le16(header, ENTRY_MAJOR) &&
               identity->minor == load_le16(header, ENTRY_MINOR);
    span compatibility = options_of(header, 1);
    bool has_copy = compatibility.size && load_u8(options_of(header, 0), 0) == 0;
    return !has_copy || span_equal(compatibility, identity->compatibility);
}

struct pairs {
    struct arena *arena;
    VEC(offkit_pair) list;
};

/* A failed allocation is left for the arena to remember. */
static void add_pair(struct pairs *pairs, const char *key, const char *value)
{
    if (value && *value)
        (void)PUSH(pairs->arena, &pairs->list, (offkit_pair){key, value, strlen(value)});
}

static void add_text(struct pairs *pairs, const char *key, span text)
{
    if (load_u8(text, 0))
        add_pair(pairs, key, arena_string(pairs->arena, text));
}

/* A library has tens of thousands of entries, so this avoids printf. */
static const char *spell_number(struct arena *arena, const char *prefix, uint32_t number,
                                const char *suffix)
{
    char text[32], *end = text + sizeof text, *start = end - strlen(suffix);
    memcpy(start, suffix, (size_t)(end - start));
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    for (size_t i = strlen(prefix); i > 0; i--)
        *--start = prefix[i - 1];
    return arena_string(arena, span_of(start, (size_t)(end - start)));
}

offkit_status fatbin_apply_label(struct arena *arena, struct image *image, offkit_error *err)
{
    span header = image->header;
    if (header.size < ENTRY_SIZE || header.size != load_le32(header, ENTRY_HEADER_SIZE))
        return malformed(err, "a fatbin entry's header gives its own size wrongly");
    uint64_t flags = load_le64(header, ENTRY_FLAGS);
    const char *suffix = flags & FLAG_ARCH_SPECIFIC ? "a" : flags & FLAG_FAMILY_SPECIFIC ? "f" : "";
    offkit_image *api = &image->api;
    api->runtime = OFFKIT_RUNTIME_CUDA;
    api->kind = kind_of(header);
    api->triple = flags & FLAG_64_BIT ? "nvptx64-nvidia-cuda" : "nvptx-nvidia-cuda";
    api->arch = spell_number(arena, "sm_", load_le32(header, ENTRY_SM), suffix);

    struct pairs pairs = {arena};
    add_text(&pairs, "identifier", pointed_to(header, ENTRY_IDENTIFIER, 0));
    add_text(&pairs, "options", options_of(header, 0));
    if (api->kind == OFFKIT_KIND_PTX)
        add_pair(&pairs, "ptx_version",
                 arena_printf(arena, "%u.%u", load_le16(header, ENTRY_MAJOR),
                              load_le16(header, ENTRY_MINOR)));
    if (api->kind == OFFKIT_KIND_UNKNOWN)
        add_pair(&pairs, "kind_number", spell_number(arena, "", load_le16(header, ENTRY_KIND), ""));
    add_pair(&pairs, "debug", flags & FLAG_DEBUG ? "true" : NULL);
    add_pair(&pairs, "obfuscated", flags & FLAG_OBFUSCATED ? "true" : NULL);
    /* Scrambled PTX is not PTX to anything but the driver. */
    if ((flags & FLAG_OBFUSCATED) && api->kind != OFFKIT_KIND_LTOIR)
        api->kind = OFFKIT_KIND_UNKNOWN;
    NEED(!arena->failed);
    api->metadata = pairs.list.items;
    api->metadata_count = pairs.list.count;
    return OFFKIT_OK;
}

/* A plain payload's exact size is not recorded. A cubin's tables nearly always end it. */
static span without_padding(offkit_kind kind, span padded)
{
    struct elf elf;
    if (kind == OFFKIT_KIND_PTX)
        return span_trim_zeros(padded);
    uint64_t sections_end = load_le64(padded, offsetof(Elf64_Ehdr, e_shoff)) +
                            sizeof(Elf64_Shdr) * load_le16(padded, offsetof(Elf64_Ehdr, e_shnum));
    uint64_t segments_end = load_le64(padded, offsetof(Elf64_Ehdr, e_phoff)) +
                            sizeof(Elf64_Phdr) * load_le16(padded, offsetof(Elf64_Ehdr, e_phnum));
    if (kind != OFFKIT_KIND_CUBIN || MAX_OF(sections_end, segments_end) == padded.size ||
        elf_open(padded, &elf, NULL))
        return padded;
    span exact = span_first(padded, elf_extent(&elf)), padding = span_from(padded, exact.size);
    return padding.size < ALIGNMENT && !span_trim_zeros(padding).size ? exact : padded;
}

static offkit_status locate_payload(const struct input *input, span header, span padded,
                                    struct payload *payload, offkit_error *err)
{
    uint64_t flags = load_le64(header, ENTRY_FLAGS);
    offkit_codec codec = flags & FLAG_ZSTD  ? OFFKIT_CODEC_ZSTD
                         : flags & FLAG_LZ4 ? OFFKIT_CODEC_LZ4
                                            : OFFKIT_CODEC_NONE;
    if (fatbin_is_opaque(header) || codec == OFFKIT_CODEC_NONE) {
        *payload = payload_plain(
            input, fatbin_is_opaque(header) ? padded : without_padding(kind_of(header), padded));
        return OFFKIT_OK;
    }
    span stored;
    if (!span_slice(padded, 0, load_le32(header, ENTRY_COMPRESSED_SIZE), &stored))
        return malformed(err, "the compressed size is larger than the entry");
    *payload = payload_packed(input, stored, codec, load_le64(header, ENTRY_UNPACKED_SIZE));
    return payload_check(payload, err);
}

/* Reads the entry that begins `*rest`, and moves past it. */
static offkit_status read_entry(struct arena *arena, struct container *container, span *rest,
                                offkit_error *err)
{
    span header, padded;
    struct payload payload;
    if (!span_slice(*rest, 0, load_le32(*rest, ENTRY_HEADER_SIZE), &header) ||
        header.size < ENTRY_SIZE)
        return malformed(err, "its header is too short or runs past the end of the fatbin");
    if (!span_slice(*rest, header.size, load_le64(header, ENTRY_PADDED_SIZE), &padded))
        return malformed(err, "its image runs past the end of the fatbin");
    TRY(locate_payload(container->input, header, padded, &payload, err));
    struct image *image = container_add(arena, container, payload);
    NEED(image);
    image->header = header;
    TRY(fatbin_apply_label(arena, image, err));
    image->ends_in_nul = image->api.kind == OFFKIT_KIND_PTX && payload.codec && payload.size;
    image->api.size -= image->ends_in_nul;
    *rest = span_from(*rest, header.size + padded.size);
    return OFFKIT_OK;
}

static offkit_status read_fatbin(struct reading *reading, span bytes, struct container *container,
                                 offkit_error *err)
{
    uint16_t version = load_le16(bytes, HEADER_VERSION),
             header_size = load_le16(bytes, HEADER_OWN_SIZE);
    uint64_t size = load_le64(bytes, HEADER_ENTRIES_SIZE);
    span rest;
    if (bytes.size < HEADER_SIZE || header_size < HEADER_SIZE)
        return malformed(err, "truncated: the fatbin's header is incomplete");
    if (version != 1)
        return failure(err, OFFKIT_UNSUPPORTED, "fatbin version %u; offkit reads 1", version);
    if (!span_slice(bytes, header_size, size, &rest))
        return malformed(
            err, "truncated: the fatbin declares %" PRIu64 " bytes of entries, but %zu remain",
            size, span_from(bytes, header_size).size);
    container->bytes = span_first(bytes, header_size + size);
    /* Waiting for memory is much of a listing, and the next fatbin is likely to follow. */
    span_prefetch(span_first(span_from(bytes, container->bytes.size), 256));
    while (rest.size)
        TRY_AT(read_entry(reading->arena, container, &rest, err), "fatbin entry at offset %" PRIu64,
               span_offset(container->input->bytes, rest));
    return OFFKIT_OK;
}

static bool is_plausible(span bytes)
{
    span entry = span_from(bytes, HEADER_SIZE);
    return load_le16(bytes, HEADER_VERSION) == 1 &&
           load_le16(bytes, HEADER_OWN_SIZE) == HEADER_SIZE &&
           load_le64(bytes, HEADER_ENTRIES_SIZE) >= ENTRY_SIZE &&
           load_le16(entry, ENTRY_VERSION) >> 8 == CURRENT_ENTRY_VERSION >> 8 &&
           load_le32(entry, ENTRY_HEADER_SIZE) >= ENTRY_SIZE;
}

const struct container_format fatbin_format = {
    OFFKIT_FORMAT_FATBIN, {(const uint8_t *)MAGIC, sizeof MAGIC - 1}, is_plausible, read_fatbin};
