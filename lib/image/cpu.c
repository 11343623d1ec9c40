/* Device code for a CPU is an ordinary shared object, which OpenMP's host plugin opens with
 * dlopen(), or an object file on its way to becoming one.
 *
 * Nothing in ELF marks a function as a kernel. Compilers give OpenMP regions a prefix, and
 * OFFKIT_KERNEL puts its functions in a section of their own. In a file with neither, any exported
 * function can be launched. */
#include "image/reader.h"

#define KERNEL_SECTION ".offkit.kernels"

static const char *triple_of(const struct elf *elf)
{
    enum { MACHINE_LOONGARCH = 258 };
    static const struct {
        uint16_t machine;
        bool is_64, big_endian;
        const char *triple;
    } machines[] = {
        {EM_X86_64, true, false, "x86_64-unknown-linux-gnu"},
        {EM_X86_64, false, false, "x86_64-unknown-linux-gnux32"},
        {EM_386, false, false, "i386-unknown-linux-gnu"},
        {EM_AARCH64, true, false, "aarch64-unknown-linux-gnu"},
        {EM_AARCH64, true, true, "aarch64_be-unknown-linux-gnu"},
        {EM_ARM, false, false, "arm-unknown-linux-gnueabi"},
        {EM_PPC64, true, false, "powerpc64le-unknown-linux-gnu"},
        {EM_PPC64, true, true, "powerpc64-unknown-linux-gnu"},
        {EM_PPC, false, true, "powerpc-unknown-linux-gnu"},
        {EM_RISCV, true, false, "riscv64-unknown-linux-gnu"},
        {EM_RISCV, false, false, "riscv32-unknown-linux-gnu"},
        {EM_S390, true, true, "s390x-unknown-linux-gnu"},
        {EM_MIPS, true, false, "mips64el-unknown-linux-gnuabi64"},
        {EM_MIPS, true, true, "mips64-unknown-linux-gnuabi64"},
        {EM_MIPS, false, false, "mipsel-unknown-linux-gnu"},
        {EM_MIPS, false, true, "mips-unknown-linux-gnu"},
        {EM_SPARCV9, true, true, "sparcv9-unknown-linux-gnu"},
        {MACHINE_LOONGARCH, true, false, "loongarch64-unknown-linux-gnu"},
    };
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i].machine == elf->machine && machines[i].is_64 == elf->is_64 &&
            machines[i].big_endian == elf->big_endian)
            return machines[i].triple;
    return "";
}

/* A position-independent executable is ET_DYN too, but dlopen() refuses it. */
static bool is_shared_object(const struct elf *elf)
{
    span table = elf_section(elf, elf_find_type(elf, SHT_DYNAMIC)).bytes;
    for (; table.size; table = span_from(table, ELF_SIZE(elf, Dyn)))
        if (ELF_GET(elf, table, Dyn, d_tag) == DT_FLAGS_1 &&
            ELF_GET(elf, table, Dyn, d_un) & DF_1_PIE)
            return false;
    return elf->type == ET_DYN;
}

offkit_status cpu_identify(span bytes, struct identity *identity, offkit_error *err)
{
    struct elf elf;
    TRY(elf_open(bytes, &elf, err));
    SET_TEXT(identity->triple, triple_of(&elf));
    identity->linked = is_shared_object(&elf);
    return OFFKIT_OK;
}

bool image_is_cpu_device_code(span bytes)
{
    struct elf elf;
    if (image_kind(bytes) != OFFKIT_KIND_ELF || elf_open(bytes, &elf, NULL) != OFFKIT_OK)
        return false;
    if (elf_find_section(&elf, KERNEL_SECTION))
        return true;
    /* Host code has a fallback for each region under the same name, but keeps it local. */
    struct elf_symbols symbols = visible_symbols(&elf);
    for (size_t i = 1; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&symbols, i);
        if (is_region(&symbol) && symbol.binding != STB_LOCAL)
            return true;
    }
    return false;
}
