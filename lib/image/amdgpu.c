/* An AMDGPU code object is an ELF shared object, or ET_REL before a device link. Its version is
 * the ELF ABI version plus 2.
 *
 * The low byte of e_flags is the processor. Above it, version 3 has one bit each for xnack and
 * sramecc, which runtimes read as on or off. Later versions have two: unsupported, any, off, on.
 *
 * A kernel `k` is a function and a descriptor `k.kd`; its resources and arguments are in a note
 * (see amdgpu_metadata.c). A managed variable `m` is a pointer `m`, which the runtime fills, and
 * the initial value `m.managed`. */
#include "image/reader.h"

#include "target/target.h"

#include <stdio.h>

enum { OS_HSA = 64, OS_PAL = 65, OS_MESA = 66 };
enum { XNACK = 1, SRAMECC = 2 };

/* The features are those that a version 3 object for the processor can have. */
static const struct processor {
    const char *name;
    unsigned features;
} processors[] = {
    [0x20] = {"gfx600"},
    [0x21] = {"gfx601"},
    [0x22] = {"gfx700"},
    [0x23] = {"gfx701"},
    [0x24] = {"gfx702"},
    [0x25] = {"gfx703"},
    [0x26] = {"gfx704"},
    [0x28] = {"gfx801", XNACK},
    [0x29] = {"gfx802"},
    [0x2a] = {"gfx803"},
    [0x2b] = {"gfx810", XNACK},
    [0x2c] = {"gfx900", XNACK},
    [0x2d] = {"gfx902", XNACK},
    [0x2e] = {"gfx904", XNACK},
    [0x2f] = {"gfx906", XNACK | SRAMECC},
    [0x30] = {"gfx908", XNACK | SRAMECC},
    [0x31] = {"gfx909", XNACK},
    [0x32] = {"gfx90c", XNACK},
    [0x33] = {"gfx1010", XNACK},
    [0x34] = {"gfx1011", XNACK},
    [0x35] = {"gfx1012", XNACK},
    [0x36] = {"gfx1030"},
    [0x37] = {"gfx1031"},
    [0x38] = {"gfx1032"},
    [0x39] = {"gfx1033"},
    [0x3a] = {"gfx602"},
    [0x3b] = {"gfx705"},
    [0x3c] = {"gfx805"},
    [0x3d] = {"gfx1035"},
    [0x3e] = {"gfx1034"},
    [0x3f] = {"gfx90a", XNACK | SRAMECC},
    [0x40] = {"gfx940", XNACK | SRAMECC},
    [0x41] = {"gfx1100"},
    [0x42] = {"gfx1013", XNACK},
    [0x43] = {"gfx1150"},
    [0x44] = {"gfx1103"},
    [0x45] = {"gfx1036"},
    [0x46] = {"gfx1101"},
    [0x47] = {"gfx1102"},
    [0x48] = {"gfx1200"},
    [0x49] = {"gfx1250"},
    [0x4a] = {"gfx1151"},
    [0x4b] = {"gfx941", XNACK | SRAMECC},
    [0x4c] = {"gfx942", XNACK | SRAMECC},
    [0x4e] = {"gfx1201"},
    [0x4f] = {"gfx950"},
    [0x51] = {"gfx9-generic"},
    [0x52] = {"gfx10-1-generic"},
    [0x53] = {"gfx10-3-generic"},
    [0x54] = {"gfx11-generic"},
    [0x55] = {"gfx1152"},
    [0x58] = {"gfx1153"},
    [0x59] = {"gfx12-generic"},
    [0x5a] = {"gfx1251"},
    [0x5f] = {"gfx9-4-generic"},
};

static enum setting one_bit_setting(bool supported, bool on)
{
    return !supported ? SETTING_ANY : on ? SETTING_ON : SETTING_OFF;
}

static enum setting two_bit_setting(uint32_t bits)
{
    return one_bit_setting(bits & 2, bits & 1);
}

static struct target target_of(const struct elf *elf)
{
    uint8_t mach = (uint8_t)elf->flags;
    struct processor processor = processors[mach < COUNT_OF(processors) ? mach : 0];
    struct target target = {VENDOR_AMD};
    if (processor.name)
        SET_TEXT(target.processor, processor.name);
    else
        snprintf(target.processor, sizeof target.processor, "unknown-0x%02x", mach);
    if (elf->abi_version + 2 <= 3) {
        target.xnack = one_bit_setting(processor.features & XNACK, elf->flags & 0x100);
        target.sramecc = one_bit_setting(processor.features & SRAMECC, elf->flags & 0x200);
    } else {
        target.xnack = two_bit_setting(elf->flags >> 8);
        target.sramecc = two_bit_setting(elf->flags >> 10);
    }
    return target;
}

static const char *triple_of(const struct elf *elf)
{
    switch (elf->os_abi) {
    case OS_HSA: return "amdgcn-amd-amdhsa";
    case OS_PAL: return "amdgcn-amd-amdpal";
    case OS_MESA: return "amdgcn-mesa-mesa3d";
    default: return elf->is_64 ? "amdgcn-unknown-unknown" : "r600-unknown-unknown";
    }
}

offkit_status amdgpu_identify(span bytes, struct identity *identity, offkit_error *err)
{
    struct elf elf;
    TRY(elf_open(bytes, &elf, err));
    struct target target = target_of(&elf);
    SET_TEXT(identity->triple, triple_of(&elf));
    if (elf.flags & 0xff)
        SET_TEXT(identity->arch, target_name(&target).name);
    identity->linked = elf.type == ET_DYN;
    identity->major = (uint16_t)(elf.abi_version + 2);
    if (defines_regions(&elf))
        identity->runtime = OFFKIT_RUNTIME_OPENMP;
    return OFFKIT_OK;
}
