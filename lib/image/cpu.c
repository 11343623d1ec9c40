/* Device code for a CPU is an ordinary shared object, which OpenMP's host plugin opens with
 * dlopen(), or an object file on its way to becoming one.
 *
 * Nothing in ELF marks a function as a kernel. Compilers give OpenMP regions a prefix, and
 * OFFKIT_KERNEL puts its functions in a section of their own. In a file with neither, any exported
 * function can be launched. */
#include "image/reader.h"

#include "support/text.h"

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
    for (struct elf_dynamic entry; elf_take_dynamic(elf, &table, &entry);)
        if (entry.tag == DT_FLAGS_1 && entry.value & DF_1_PIE)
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

static bool marks_kernels(const struct elf *elf)
{
    return elf_find_section(elf, KERNEL_SECTION) || defines_regions(elf);
}

bool image_is_cpu_device_code(span bytes)
{
    struct elf elf;
    if (image_kind(bytes) != OFFKIT_KIND_ELF || elf_open(bytes, &elf, NULL) != OFFKIT_OK)
        return false;
    return marks_kernels(&elf);
}

static bool is_exported(const struct elf_symbol *symbol)
{
    uint8_t visibility = ELF64_ST_VISIBILITY(symbol->other);
    return symbol->section != SHN_UNDEF && symbol->binding != STB_LOCAL &&
           (visibility == STV_DEFAULT || visibility == STV_PROTECTED);
}

/* Clang gives a CPU image a copy of the host's entry table, which nothing uses. */
static bool is_entry_record(const struct elf_symbol *symbol)
{
    return starts_with(symbol->name, ".offloading.entry") ||
           starts_with(symbol->name, ".omp_offloading.entry");
}

static bool is_kernel(const struct elf_symbol *symbol, const struct elf_section *section,
                      bool marked)
{
    if (marked)
        return is_region(symbol) || same_text(section->name, KERNEL_SECTION);
    return !same_text(symbol->name, "_init") && !same_text(symbol->name, "_fini");
}

/* What the loader protects after relocating it; empty if nothing. */
static struct elf_segment relro_segment(const struct elf *elf)
{
    for (size_t i = 0; i < elf->segment_count; i++)
        if (elf_segment(elf, i).type == PT_GNU_RELRO)
            return elf_segment(elf, i);
    return (struct elf_segment){0};
}

offkit_status cpu_list(span bytes, struct listing *listing, offkit_error *err)
{
    struct elf elf;
    struct elf_symbols symbols;
    TRY(open_symbols(bytes, &elf, &symbols, err));
    listing->known = elf.section_count > 0;
    bool marked = marks_kernels(&elf);
    struct elf_segment relro = relro_segment(&elf);
    for (size_t i = 1; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&symbols, i);
        offkit_symbol *added;
        if (elf.type == ET_REL && is_needed(&symbol))
            TRY(add_elf_symbol(listing, &elf, &symbol, OFFKIT_SYMBOL_UNDEFINED, &added, err));
        if (!is_exported(&symbol) || is_entry_record(&symbol))
            continue;
        struct elf_section section = elf_section(&elf, symbol.section);
        if (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC) {
            offkit_symbol_kind kind = is_kernel(&symbol, &section, marked) ? OFFKIT_SYMBOL_KERNEL
                                                                           : OFFKIT_SYMBOL_FUNCTION;
            TRY(add_elf_symbol(listing, &elf, &symbol, kind, &added, err));
        } else if (symbol.type == STT_OBJECT && symbol.size) {
            TRY(add_elf_symbol(listing, &elf, &symbol, OFFKIT_SYMBOL_VARIABLE, &added, err));
            added->read_only =
                is_constant_section(&section) || symbol.value - relro.address < relro.memory_size;
        }
    }
    return OFFKIT_OK;
}
