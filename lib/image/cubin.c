/* A cubin is NVIDIA machine code in an ELF file: ET_EXEC, or ET_REL before a device link.
 *
 * Up to ELF ABI version 7, the low byte of e_flags is the sm number; from version 8 (CUDA 13, and
 * sm_100 and up before that) the second byte is. Each toolkit marks `a` in its own place, and `f`
 * shows only in the assembler's command line, which a note preserves.
 *
 * Function K has its code in a section .text.K. Its other sections, .nv.info.K, .nv.shared.K,
 * .nv.local.K and .nv.constant0.K, point at that one with sh_info. */
#include "image/cubin.h"

#include "image/reader.h"
#include "support/text.h"
#include "target/target.h"

#include <stdio.h>

enum { FORMAT_SIZED = 4 };
enum { COMPAT_ACCELERATED = 9 };

/* The bits of st_other. */
enum { MANAGED = 0x04, KERNEL = 0x10, SPACE_MASK = 0xe0, SPACE_SHARED = 0x40 };

/* What the sections that point at one .text section say. */
struct function {
    uint64_t shared, local, constant;
    span info;
};

struct cubin {
    struct elf elf;
    struct elf_symbols symbols;
    struct function *functions; /* by section */
    offkit_symbol **kernels;    /* by symbol */
    uint64_t info_read;
};

bool cubin_take_record(span *records, struct cubin_record *record)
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

static bool is_accelerated(const struct elf *elf, uint32_t sm, span compatibility)
{
    /* Before there were such targets, the flag meant something else. */
    if (elf->abi_version < 8)
        return sm >= 90 && (elf->flags & 0x800);
    for (struct cubin_record record; cubin_take_record(&compatibility, &record);)
        if (record.attribute == COMPAT_ACCELERATED)
            return (record.value & 0xff) == 1;
    return elf->flags & 8;
}

static bool is_family_specific(const struct elf *elf, uint32_t sm)
{
    char option[32];
    snprintf(option, sizeof option, "-arch sm_%" PRIu32 "f", sm);
    span note = section_named(elf, ".note.nv.tkinfo");
    return span_find(note, span_of_string(option)) < note.size;
}

/* cuBLAS and cuDNN hand the driver the ET_REL output of NVIDIA's internal assembler as it is.
 * Before CUDA 13 only the order of its sections gives it away: ptxas begins with the names. */
static bool is_hand_assembled(const struct elf *elf)
{
    return elf_section(elf, 1).type == SHT_SYMTAB;
}

offkit_status cubin_identify(span bytes, struct identity *identity, offkit_error *err)
{
    struct elf elf;
    TRY(elf_open(bytes, &elf, err));
    struct target target = {VENDOR_NVIDIA,
                            (elf.abi_version < 8 ? elf.flags : elf.flags >> 8) & 0xff};
    identity->compatibility = section_named(&elf, ".nv.compat");
    if (is_accelerated(&elf, target.sm, identity->compatibility))
        target.suffix = 'a';
    else if (is_family_specific(&elf, target.sm))
        target.suffix = 'f';
    SET_TEXT(identity->triple, elf.is_64 ? "nvptx64-nvidia-cuda" : "nvptx-nvidia-cuda");
    SET_TEXT(identity->arch, target_name(&target).name);
    identity->linked = elf.type != ET_REL || is_hand_assembled(&elf);
    identity->major = 1;
    identity->minor = elf.abi_version;
    if (defines_regions(&elf))
        identity->runtime = OFFKIT_RUNTIME_OPENMP;
    return OFFKIT_OK;
}

bool cuda_driver_provides(const char *name)
{
    static const char *const names[] = {"vprintf", "vfprintf",     "malloc",
                                        "free",    "__assertfail", "__profile"};
    static const char *const prefixes[] = {"__cuda_syscall", "cudaGraph", "__UDT", "__UFT", ".nv."};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (same_text(name, names[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return starts_with(name, "cnp") && name[3] >= 'A' && name[3] <= 'Z';
}

static void gather_functions(struct cubin *cubin)
{
    for (size_t i = 1; i < cubin->elf.section_count; i++) {
        struct elf_section section = elf_section(&cubin->elf, i);
        if (!section.info || section.info >= cubin->elf.section_count)
            continue;
        struct function *function = &cubin->functions[section.info];
        if (starts_with(section.name, ".nv.info."))
            function->info = section.bytes;
        else if (starts_with(section.name, ".nv.constant0."))
            function->constant = section.size;
        else if (starts_with(section.name, ".nv.shared."))
            function->shared = section.size;
        else if (starts_with(section.name, ".nv.local."))
            function->local = section.size;
    }
}

static bool is_parameter(const struct cubin_record *record)
{
    return record->attribute == INFO_PARAMETER || record->attribute == INFO_LARGE_PARAMETER;
}

static offkit_status read_parameters(struct arena *arena, span info, offkit_symbol *kernel,
                                     offkit_error *err)
{
    offkit_parameter *parameters = NEW(arena, offkit_parameter, kernel->parameter_count);
    NEED(parameters);
    for (struct cubin_record record; cubin_take_record(&info, &record);) {
        if (!is_parameter(&record))
            continue;
        uint16_t ordinal = load_le16(record.data, 4);
        uint32_t packed = load_le32(record.data, 8);
        if (ordinal >= kernel->parameter_count || parameters[ordinal].size)
            return malformed(err, "its parameters are numbered wrongly");
        parameters[ordinal].offset = load_le16(record.data, 6);
        parameters[ordinal].size =
            record.attribute == INFO_PARAMETER ? packed >> 18 : packed & 0xffff;
    }
    kernel->parameters = parameters;
    kernel->parameters_known = true;
    return OFFKIT_OK;
}

static offkit_status describe_kernel(struct arena *arena, struct cubin *cubin, size_t section,
                                     offkit_symbol *kernel, offkit_error *err)
{
    if (section >= cubin->elf.section_count)
        return malformed(err, "its section does not exist");
    const struct function *function = &cubin->functions[section];
    cubin->info_read += function->info.size;
    if (cubin->info_read > cubin->elf.bytes.size)
        return malformed(err, "its attributes overlap those of other kernels");
    kernel->shared = figure(function->shared);
    kernel->local_memory = figure(function->local);
    kernel->constant_memory = figure(function->constant);
    kernel->stack = 0;
    /* Old toolkits keep the register count only here, above the symbol's index. */
    uint32_t registers = elf_section(&cubin->elf, section).info >> 24;
    kernel->registers = registers ? (int64_t)registers : OFFKIT_UNKNOWN;

    span info = function->info;
    for (struct cubin_record record; cubin_take_record(&info, &record);) {
        kernel->parameter_count += is_parameter(&record);
        if (record.attribute == INFO_MAX_THREADS || record.attribute == INFO_REQUIRED_THREADS)
            kernel->max_threads = figure((uint64_t)load_le32(record.data, 0) *
                                         load_le32(record.data, 4) * load_le32(record.data, 8));
    }
    if (info.size)
        return malformed(err, "its attributes are cut short");
    return function->info.size ? read_parameters(arena, function->info, kernel, err) : OFFKIT_OK;
}

static offkit_status read_module_info(const struct cubin *cubin, offkit_error *err)
{
    span info = section_named(&cubin->elf, ".nv.info");
    for (struct cubin_record record; cubin_take_record(&info, &record);) {
        uint32_t index = load_le32(record.data, 0), value = load_le32(record.data, 4);
        offkit_symbol *kernel = index < cubin->symbols.count ? cubin->kernels[index] : NULL;
        if (kernel && record.attribute == INFO_REGISTERS)
            kernel->registers = value;
        if (kernel && record.attribute == INFO_STACK)
            kernel->stack = value == UINT32_MAX ? OFFKIT_UNKNOWN : (int64_t)value;
    }
    return info.size ? malformed(err, "the attributes in .nv.info are cut short") : OFFKIT_OK;
}

/* False for the assembler's own data, which is in other sections. Bank 3 is the program's. */
static bool find_space(const struct elf *elf, const struct elf_symbol *symbol, offkit_space *space)
{
    const char *section = elf_section(elf, symbol->section).name;
    if (starts_with(section, ".nv.global") || symbol->section == ELF_COMMON)
        *space = symbol->other & MANAGED ? OFFKIT_SPACE_MANAGED : OFFKIT_SPACE_GLOBAL;
    else if (same_text(section, ".nv.constant3"))
        *space = OFFKIT_SPACE_CONSTANT;
    else if ((symbol->other & SPACE_MASK) == SPACE_SHARED)
        *space = OFFKIT_SPACE_SHARED;
    else
        return false;
    return true;
}

static offkit_status list_symbol(struct cubin *cubin, size_t index, struct listing *listing,
                                 offkit_error *err)
{
    const struct elf *elf = &cubin->elf;
    struct elf_symbol symbol = elf_symbol(&cubin->symbols, index);
    offkit_symbol *added;
    offkit_space space;
    if (symbol.name[0] == '$') /* a string literal, or a private part of a kernel */
        return OFFKIT_OK;
    symbol.section = cubin_section_of(&symbol);
    if (symbol.section == SHN_UNDEF) {
        bool dynamic_shared = (symbol.other & SPACE_MASK) == SPACE_SHARED;
        /* cuBLAS has untyped ones that stand for the layout of a kernel's own memory. */
        bool layout = symbol.type == STT_NOTYPE;
        if (is_needed(&symbol) && !dynamic_shared && !layout && !cuda_driver_provides(symbol.name))
            TRY(add_elf_symbol(listing, elf, &symbol, OFFKIT_SYMBOL_UNDEFINED, &added, err));
    } else if (symbol.type == STT_FUNC && symbol.other & KERNEL) {
        TRY(add_elf_symbol(listing, elf, &symbol, OFFKIT_SYMBOL_KERNEL, &added, err));
        TRY_AT(describe_kernel(listing->arena, cubin, symbol.section, added, err), "kernel '%s'",
               symbol.name);
        cubin->kernels[index] = added;
    } else if (symbol.type == STT_FUNC) {
        TRY(add_elf_symbol(listing, elf, &symbol, OFFKIT_SYMBOL_FUNCTION, &added, err));
    } else if ((symbol.type == STT_OBJECT || symbol.type == STT_CUDA_OBJECT) &&
               find_space(elf, &symbol, &space)) {
        TRY(add_elf_symbol(listing, elf, &symbol, OFFKIT_SYMBOL_VARIABLE, &added, err));
        added->space = space;
    }
    return OFFKIT_OK;
}

offkit_status cubin_list(span bytes, struct listing *listing, offkit_error *err)
{
    struct cubin cubin = {0};
    TRY(open_symbols(bytes, &cubin.elf, &cubin.symbols, err));
    CLEANUP(arena_free) struct arena scratch = {0};
    NEED(cubin.functions = NEW(&scratch, struct function, cubin.elf.section_count));
    NEED(cubin.kernels = NEW(&scratch, offkit_symbol *, cubin.symbols.count));
    gather_functions(&cubin);
    for (size_t i = 1; i < cubin.symbols.count; i++)
        TRY(list_symbol(&cubin, i, listing, err));
    return read_module_info(&cubin, err);
}
