/* A cubin is NVIDIA machine code in an ELF file: ET_EXEC, or ET_REL before a device link.
 *
 * Up to ELF ABI version 7, the low byte of e_flags is the sm number; from version 8 (CUDA 13, and
 * sm_100 and up before that) the second byte is. Each toolkit marks `a` in its own place, and `f`
 * shows only in the assembler's command line, which a note preserves.
 *
 * Function K has its code in a section .text.K. Its other sections, .nv.info.K, .nv.shared.K,
 * .nv.local.K and .nv.constant0.K, point at that one with sh_info. The .nv.info and .nv.compat
 * sections are lists of records:
 *
 *     u8 format, u8 attribute, u16 value; in format 4, `value` more bytes follow */
#include "image/reader.h"

#include "target/target.h"

#include <stdio.h>

enum { FORMAT_SIZED = 4 };
enum { COMPAT_ACCELERATED = 9 };

struct record {
    uint8_t attribute;
    uint16_t value;
    span data;
};

/* False at the end, or at a record that is cut short and so stays in `*records`. */
static bool take_record(span *records, struct record *record)
{
    record->attribute = load_u8(*records, 1);
    record->value = load_le16(*records, 2);
    size_t size = load_u8(*records, 0) == FORMAT_SIZED ? record->value : 0;
    if (!span_slice(*records, 4, size, &record->data))
        return false;
    *records = span_from(*records, 4 + size);
    return true;
}

static span section_named(const struct elf *elf, const char *name)
{
    return elf_section(elf, elf_find_section(elf, name)).bytes;
}

static bool is_accelerated(const struct elf *elf, span compatibility)
{
    if (elf->abi_version < 8)
        return elf->flags & 0x800;
    for (struct record record; take_record(&compatibility, &record);)
        if (record.attribute == COMPAT_ACCELERATED)
            return (record.value & 0xff) == 1;
    return elf->flags & 8;
}

static bool is_family_specific(const struct elf *elf, uint32_t sm)
{
    char option[32];
    snprintf(option, sizeof option, "-arch sm_%" PRIu32 "f", sm);
    span tools = section_named(elf, ".note.nv.tkinfo");
    return span_find(tools, span_of_string(option)) < tools.size;
}

offkit_status cubin_identify(span bytes, struct identity *identity, offkit_error *err)
{
    struct elf elf;
    TRY(elf_open(bytes, &elf, err));
    struct target target = {VENDOR_NVIDIA,
                            (elf.abi_version < 8 ? elf.flags : elf.flags >> 8) & 0xff};
    identity->compatibility = section_named(&elf, ".nv.compat");
    if (is_accelerated(&elf, identity->compatibility))
        target.suffix = 'a';
    else if (is_family_specific(&elf, target.sm))
        target.suffix = 'f';
    SET_TEXT(identity->triple, elf.is_64 ? "nvptx64-nvidia-cuda" : "nvptx-nvidia-cuda");
    SET_TEXT(identity->arch, target_name(&target).name);
    identity->linked = elf.type != ET_REL;
    identity->major = 1;
    identity->minor = elf.abi_version;
    if (defines_regions(&elf))
        identity->runtime = OFFKIT_RUNTIME_OPENMP;
    return OFFKIT_OK;
}
