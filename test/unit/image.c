/* Images written by hand. What compilers really emit is tested through the command. */
#include "image/image.h"

#include "elf/read.h"
#include "support/text.h"
#include "unit.h"

#include <stdlib.h>

static struct arena arena;
static offkit_error err;

static struct identity identify(span image)
{
    struct identity identity;
    assert_ok(image_identify(image, &identity, &err));
    return identity;
}

static offkit_symbols list(span image)
{
    offkit_symbols symbols;
    assert_ok(image_symbols(&arena, image, &symbols, &err));
    return symbols;
}

static const offkit_symbol *find(offkit_symbols symbols, const char *name, offkit_symbol_kind kind)
{
    FOR_EACH (symbol, symbols)
        if (same_text((*symbol)->name, name) && (*symbol)->kind == kind)
            return *symbol;
    fail_msg("no symbol %s of kind %d", name, kind);
    abort();
}

static void assert_parameter(const offkit_symbol *kernel, size_t index, uint32_t offset,
                             uint32_t size)
{
    assert_true(kernel->parameters_known && index < kernel->parameter_count);
    assert_int_equal(kernel->parameters[index].offset, offset);
    assert_int_equal(kernel->parameters[index].size, size);
}

static void assert_malformed(span image, const char *words)
{
    offkit_symbols symbols;
    assert_fails(image_symbols(&arena, image, &symbols, &err), OFFKIT_MALFORMED, words);
}

/* An ELF file in this machine's byte order. Sections and symbols count from 1, and each list ends
 * at the first without a name. */
struct sketch {
    uint16_t machine, type;
    uint8_t os_abi, abi_version;
    uint32_t flags;
    struct sketch_section {
        const char *name;
        span bytes;
        uint32_t type, info;
        uint64_t flags;
    } sections[10];
    struct sketch_symbol {
        const char *name;
        uint8_t type, other;
        uint16_t section;
        uint64_t value, size;
    } symbols[10];
};

static uint32_t add_name(struct buffer *names, const char *name)
{
    buffer_append(names, name, strlen(name) + 1);
    return (uint32_t)(names->size - strlen(name) - 1);
}

static span build(struct sketch sketch)
{
    CLEANUP(buffer_free) struct buffer file = {0}, names = {0};
    Elf64_Sym symbols[COUNT_OF(sketch.symbols) + 1] = {0};
    Elf64_Shdr sections[COUNT_OF(sketch.sections) + 1] = {0};
    uint16_t symbol_count = 1, count = 0;
    add_name(&names, "");
    for (const struct sketch_symbol *s = sketch.symbols; s->name; s++)
        symbols[symbol_count++] = (Elf64_Sym){add_name(&names, s->name),
                                              (uint8_t)ELF64_ST_INFO(STB_GLOBAL, s->type),
                                              s->other,
                                              s->section,
                                              s->value,
                                              s->size};
    while (sketch.sections[count].name)
        count++;
    sketch.sections[count++] = (struct sketch_section){
        ".symtab", span_of(symbols, symbol_count * sizeof *symbols), SHT_SYMTAB};
    sketch.sections[count++] = (struct sketch_section){".strtab", .type = SHT_STRTAB};
    buffer_fill(&file, 0, sizeof(Elf64_Ehdr));
    for (size_t i = 1; i <= count; i++) {
        const struct sketch_section *s = &sketch.sections[i - 1];
        uint32_t name = add_name(&names, s->name);
        span bytes = i == count ? span_of(names.data, names.size) : s->bytes;
        sections[i] = (Elf64_Shdr){name,      s->type ? s->type : SHT_PROGBITS,
                                   s->flags,  0,
                                   file.size, bytes.size,
                                   count,     s->info,
                                   8};
        buffer_append(&file, bytes.data, bytes.size);
    }
    uint8_t order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? ELFDATA2MSB : ELFDATA2LSB;
    Elf64_Ehdr header = {
        {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, order, 1, sketch.os_abi, sketch.abi_version},
        sketch.type,
        sketch.machine,
        .e_shoff = file.size,
        .e_flags = sketch.flags,
        .e_shentsize = sizeof *sections,
        .e_shnum = (uint16_t)(count + 1),
        .e_shstrndx = count};
    memcpy(file.data, &header, sizeof header);
    buffer_append(&file, sections, header.e_shnum * sizeof *sections);
    span image;
    assert_true(arena_adopt(&arena, &file, &image));
    return image;
}

TEST(kinds_are_told_by_their_first_bytes)
{
    assert_int_equal(image_kind(SPAN_LITERAL("\xed\x43\x4e\x7f")), OFFKIT_KIND_LTOIR);
    assert_int_equal(image_kind(SPAN_LITERAL("\x50\xed\x55\xba")), OFFKIT_KIND_FATBIN);
    assert_int_equal(image_kind(SPAN_LITERAL("CCOB")), OFFKIT_KIND_BUNDLE);
    assert_int_equal(image_kind(SPAN_LITERAL("// a\n/* b */ .version 8.0")), OFFKIT_KIND_PTX);
    assert_int_equal(image_kind(SPAN_LITERAL(".version \"01.01\"")), OFFKIT_KIND_UNKNOWN);
    assert_int_equal(identify((span){0}).kind, OFFKIT_KIND_UNKNOWN);
    assert_false(list(SPAN_LITERAL("\xed\x43\x4e\x7f")).known);
}

#define PTX_HEADER ".version 8.0\n.target sm_80\n"

TEST(ptx_is_read_as_people_save_it)
{
    span ptx =
        SPAN_LITERAL("\xef\xbb\xbf// .target sm_50\r\n.version 8.7\r\n.target debug, sm_90a\r\n"
                     ".file 1 \"a{//.cu\"\r\n/* .entry ghost() {} */\r\n"
                     ".entry k() .pragma \"nounroll\"; { { // }\r\n} .pragma \"}\"; }\r\n"
                     ".section .debug_str { .b8 0 }\r\n.weak .entry last {}\r\n\0\0");
    struct identity identity = identify(ptx);
    assert_string_equal(identity.arch, "sm_90a");
    assert_true(identity.major == 8 && identity.minor == 7);
    assert_int_equal(list(ptx).count, 2);
    assert_true(find(list(ptx), "k", OFFKIT_SYMBOL_KERNEL)->local);
    assert_true(find(list(ptx), "last", OFFKIT_SYMBOL_KERNEL)->weak);
}

TEST(ptx_parameters_are_laid_out)
{
    offkit_symbols symbols = list(SPAN_LITERAL(
        PTX_HEADER ".visible .entry k(.param .u8 c, .param .u64 .ptr.global.align 64 p,\n"
                   ".param .align 16 .b8 s[0x18], .param .u16 h) .maxntid 32, 2, 2 {ret;}\n"
                   ".entry wide(.param .align 64 .b8 map[128]) {}"));
    const offkit_symbol *kernel = find(symbols, "k", OFFKIT_SYMBOL_KERNEL);
    assert_parameter(kernel, 1, 8, 8);
    assert_parameter(kernel, 2, 16, 24);
    assert_parameter(kernel, 3, 40, 2);
    assert_int_equal(kernel->max_threads, 128);
    assert_true(span_equal(kernel->contents, SPAN_LITERAL("{ret;}")));
    assert_false(find(symbols, "wide", OFFKIT_SYMBOL_KERNEL)->parameters_known);
}

TEST(ptx_declarations_have_sizes_and_spaces)
{
    offkit_symbols symbols = list(SPAN_LITERAL(
        PTX_HEADER
        ".global .attribute(.managed) .u32 m = 7, n;\n"
        ".const .v2 .f32 rows[][2] = {{{1,2},{3,4}}, {{5,6},{7,8}}, {{0,0},{0,0}}};\n"
        ".global .b8 $str[1]; .extern .shared .b8 dynamic[]; .extern .global .u8 e;\n"
        ".extern .func (.param .b32 r) vprintf(.param .b64 a); .extern .func missing();\n"
        ".func later(); .func later() {}"));
    assert_int_equal(symbols.count, 6);
    assert_int_equal(find(symbols, "n", OFFKIT_SYMBOL_VARIABLE)->space, OFFKIT_SPACE_MANAGED);
    assert_int_equal(find(symbols, "rows", OFFKIT_SYMBOL_VARIABLE)->size, 48);
    find(symbols, "e", OFFKIT_SYMBOL_UNDEFINED);
    find(symbols, "missing", OFFKIT_SYMBOL_UNDEFINED);
    find(symbols, "later", OFFKIT_SYMBOL_FUNCTION);
}

TEST(damaged_ptx_is_refused)
{
    assert_malformed(SPAN_LITERAL(".version 8.0\n.entry k() {}"), "needs a .target");
    assert_malformed(SPAN_LITERAL(PTX_HEADER ".entry k() { {}"), "'k' has no end");
    assert_malformed(SPAN_LITERAL(PTX_HEADER ".global .b64 a[0x4000000000000000];"), "line 3");
    assert_malformed(SPAN_LITERAL(PTX_HEADER ".entry k() {}\n.visible .ent"), "line 4");
    assert_malformed(SPAN_LITERAL(PTX_HEADER ".entry j() } .entry k() {}"), "line 3");
    assert_malformed(SPAN_LITERAL(PTX_HEADER ".entry j() { {} }} .entry k() {}"), "line 3");
}

TEST(each_toolkit_marks_a_cubins_target_its_own_way)
{
    struct sketch cubin = {EM_CUDA, ET_EXEC, 0x33, 7, 0x500d5a};
    assert_string_equal(identify(build(cubin)).arch, "sm_90a");
    cubin.flags = 0x3c0d32;
    assert_string_equal(identify(build(cubin)).arch, "sm_50");
    cubin = (struct sketch){EM_CUDA, ET_REL, 0x41, 8, 0x640a};
    assert_string_equal(identify(build(cubin)).arch, "sm_100a");
    cubin.flags = 0x6402;
    cubin.sections[0] = (struct sketch_section){".nv.compat", SPAN_LITERAL("\2\x09\1\0")};
    assert_string_equal(identify(build(cubin)).arch, "sm_100a");
    cubin.sections[0] =
        (struct sketch_section){".note.nv.tkinfo", SPAN_LITERAL("-arch sm_100f -m 64")};
    assert_string_equal(identify(build(cubin)).arch, "sm_100f");
}

TEST(a_relocatable_cubin_loads_only_if_it_was_assembled_by_hand)
{
    struct sketch cubin = {EM_CUDA, ET_REL, 0x33, 7, 0x500550};
    assert_true(identify(build(cubin)).linked);
    cubin.sections[0] = (struct sketch_section){".shstrtab", .type = SHT_STRTAB};
    assert_false(identify(build(cubin)).linked);
}

TEST(a_cubin_kernel_gathers_its_sections)
{
    struct sketch cubin = {EM_CUDA,
                           ET_EXEC,
                           0x41,
                           8,
                           0x5000,
                           {{".text.k", SPAN_LITERAL("code")},
                            {".nv.info.k",
                             SPAN_LITERAL("\4\x17\x0c\0"
                                          "\0\0\0\0"
                                          "\1\0\x08\0"
                                          "\0\0\x20\0"
                                          "\4\x45\x0c\0"
                                          "\0\0\0\0"
                                          "\0\0\0\0"
                                          "\4\0\0\0"),
                             .info = 1},
                            {".nv.info", SPAN_LITERAL("\4\x2f\x08\0"
                                                      "\1\0\0\0"
                                                      "\x20\0\0\0"
                                                      "\4\x12\x08\0"
                                                      "\1\0\0\0"
                                                      "\xff\xff\xff\xff")},
                            {".nv.shared.k", SPAN_LITERAL("123"), SHT_NOBITS, 1},
                            {".nv.global.init", SPAN_LITERAL("abcdefgh")}},
                           {{"k", STT_FUNC, 0x10, 1, 0, 4},
                            {"m", STT_OBJECT, 4, 5, 4, 4},
                            {"$str", STT_OBJECT, 0, 5, 0, 4},
                            {"vprintf", STT_FUNC},
                            {"shmem_reloc_k", STT_NOTYPE},
                            {"missing", STT_FUNC}}};
    offkit_symbols symbols = list(build(cubin));
    const offkit_symbol *kernel = find(symbols, "k", OFFKIT_SYMBOL_KERNEL);
    assert_int_equal(symbols.count, 3);
    assert_true(kernel->registers == 32 && kernel->shared == 3 && kernel->stack == OFFKIT_UNKNOWN);
    assert_parameter(kernel, 0, 0, 4);
    assert_parameter(kernel, 1, 8, 8);
    assert_int_equal(find(symbols, "m", OFFKIT_SYMBOL_VARIABLE)->space, OFFKIT_SPACE_MANAGED);
    find(symbols, "missing", OFFKIT_SYMBOL_UNDEFINED);

    cubin.sections[1].bytes.size = 16;
    assert_malformed(build(cubin), "kernel 'k': its parameters are numbered wrongly");
    cubin.sections[1].bytes.size = 15;
    assert_malformed(build(cubin), "cut short");
    cubin.symbols[0].size = 5;
    assert_malformed(build(cubin), "'k' lies outside its section");
}

TEST(code_object_features_depend_on_the_version)
{
    struct identity v3 = identify(build((struct sketch){EM_AMDGPU, ET_DYN, 64, 1, 0x13f}));
    struct identity v4 = identify(build((struct sketch){EM_AMDGPU, ET_DYN, 64, 2, 0x73f}));
    struct identity future = identify(build((struct sketch){EM_AMDGPU, ET_DYN, 64, 4, 0xfe}));
    assert_string_equal(v3.arch, "gfx90a:sramecc-:xnack+");
    assert_string_equal(v4.arch, "gfx90a:xnack+");
    assert_string_equal(future.arch, "unknown-0xfe");
    assert_false(image_contradicts_arch(&v3, "gfx90a"));
    assert_true(image_contradicts_arch(&v3, "gfx90a:xnack-"));
    assert_true(image_contradicts_arch(&v4, "gfx90a"));
}

static span code_object(span metadata)
{
    CLEANUP(buffer_free) struct buffer note = {0};
    buffer_append(&note,
                  "\7\0\0\0"
                  "\0\0\0\0"
                  "\x20\0\0\0"
                  "AMDGPU\0",
                  20);
    store_le(note.data + 4, 4, metadata.size);
    buffer_append(&note, metadata.data, metadata.size);
    return build(
        (struct sketch){EM_AMDGPU,
                        ET_DYN,
                        64,
                        3,
                        0x36,
                        {{".note", span_of(note.data, note.size), SHT_NOTE},
                         {".data", SPAN_LITERAL("pointer.value"), .flags = SHF_ALLOC | SHF_WRITE}},
                        {{"k", STT_FUNC, 0, 2, 0, 4},
                         {"k.kd", STT_OBJECT, 0, 2},
                         {"m", STT_OBJECT, 0, 2, 0, 8},
                         {"m.managed", STT_OBJECT, 0, 2, 8, 5},
                         {"__hip_cuid_1", STT_OBJECT, 0, 2, 0, 1}}});
}

TEST(a_code_object_joins_symbols_and_metadata)
{
    span metadata = SPAN_LITERAL(
        "\x81\xae"
        "amdhsa.kernels\x91\x85\xa5.args\x92"
        "\x82\xa5.size\x08\xab.value_kind\xa8"
        "by_value"
        "\x82\xa5.size\x04\xab.value_kind\xab"
        "hidden_none"
        "\xb1.sgpr_spill_count\x02\xa7.symbol\xa4k.kd\xab.vgpr_count\xcd\x01\x00\xb1.vgpr_spill_count\x03");
    offkit_symbols symbols = list(code_object(metadata));
    const offkit_symbol *kernel = find(symbols, "k", OFFKIT_SYMBOL_KERNEL);
    const offkit_symbol *managed = find(symbols, "m", OFFKIT_SYMBOL_VARIABLE);
    assert_int_equal(symbols.count, 2);
    assert_true(kernel->registers == 256 && kernel->spills == 5 && kernel->parameter_count == 1);
    assert_true(managed->space == OFFKIT_SPACE_MANAGED && managed->size == 5);
    assert_true(span_equal(managed->contents, SPAN_LITERAL("value")));

    for (size_t size = 0; size < metadata.size; size++)
        assert_malformed(code_object(span_first(metadata, size)), "metadata is corrupt");
    assert_malformed(code_object(SPAN_LITERAL("\x81\xa1x\xdf\xff\xff\xff\xff")),
                     "metadata is corrupt");
}

TEST(a_shared_variable_of_a_code_object_has_its_alignment)
{
    span image = build((struct sketch){EM_AMDGPU, ET_REL, 64, 3, 0x36,
                                       .symbols = {{"tile", STT_OBJECT, 0, SHN_LOPROC, 16, 64}}});
    const offkit_symbol *tile = find(list(image), "tile", OFFKIT_SYMBOL_VARIABLE);
    assert_true(tile->space == OFFKIT_SPACE_SHARED && tile->alignment == 16);
}

TEST(cpu_kernels_are_the_marked_functions_or_else_all)
{
    struct sketch object = {EM_X86_64, ET_REL,
                            .sections = {{".text", SPAN_LITERAL("code"), .flags = SHF_ALLOC},
                                         {".other", SPAN_LITERAL("code")}},
                            .symbols = {{"f", STT_FUNC, 0, 1},
                                        {"g", STT_FUNC, 0, 2},
                                        {"hidden", STT_FUNC, STV_HIDDEN, 1},
                                        {"table", STT_OBJECT, 0, 1, 0, 4},
                                        {"local", STT_TLS, 0, 1, 0, 4},
                                        {"puts"}}};
    span plain = build(object);
    assert_string_equal(identify(plain).triple, "x86_64-unknown-linux-gnu");
    assert_false(identify(plain).linked || image_is_cpu_device_code(plain));
    assert_int_equal(list(plain).count, 4);
    assert_true(find(list(plain), "table", OFFKIT_SYMBOL_VARIABLE)->read_only);
    find(list(plain), "f", OFFKIT_SYMBOL_KERNEL);
    find(list(plain), "puts", OFFKIT_SYMBOL_UNDEFINED);

    object.sections[1].name = ".offkit.kernels";
    assert_true(image_is_cpu_device_code(build(object)));
    find(list(build(object)), "f", OFFKIT_SYMBOL_FUNCTION);
    find(list(build(object)), "g", OFFKIT_SYMBOL_KERNEL);
}

TEST(spirv_names_its_entry_points_in_either_byte_order)
{
    static const uint32_t words[] = {0x07230203, 0x10400,      0, 9, 0,          3 << 16 | 14, 2,
                                     2,          5 << 16 | 15, 6, 1, 0x70786173, 0x79};
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        uint8_t bytes[sizeof words];
        for (size_t i = 0; i < COUNT_OF(words); i++)
            store_uint(bytes + 4 * i, 4, big_endian, words[i]);
        span image = span_of(bytes, sizeof bytes);
        assert_string_equal(identify(image).triple, "spirv64-unknown-unknown");
        find(list(image), "saxpy", OFFKIT_SYMBOL_KERNEL);
        assert_malformed(span_first(image, image.size - 4), "offset 32 is cut short");
    }
}

TEST(bitcode_gives_its_triple_through_a_wrapper)
{
    /* A module with 8-bit codes: the record {3, code 2, 3 operands, 'a', 'v', 'r'}, then its end.
     */
    span wrapped = SPAN_LITERAL("\xde\xc0\x17\x0b"
                                "\0\0\0\0"
                                "\x14\0\0\0"
                                "\x14\0\0\0"
                                "\0\0\0\0"
                                "BC\xc0\xde"
                                "\x21\x60\x00\x00"
                                "\2\0\0\0"
                                "\x03\xc2\x10\x0e\xf6\x20\x0f\x00");
    struct identity identity;
    assert_string_equal(identify(wrapped).triple, "avr");
    assert_string_equal(identify(span_from(wrapped, 20)).triple, "avr");
    assert_fails(image_identify(span_first(span_from(wrapped, 20), 19), &identity, &err),
                 OFFKIT_MALFORMED, "truncated");
}

static void assert_demangles(const char *name, const char *expected)
{
    char *spelling = offkit_demangle(name);
    assert_string_equal(spelling ? spelling : "(none)", expected ? expected : "(none)");
    offkit_free(spelling);
}

TEST(demangling_is_bounded)
{
    assert_demangles("_Z1kIJifEEvDpT_", "void k<int, float>(int, float)");
    assert_demangles("f", NULL);
    /* Each argument doubles the one before: printed, and then searched as a pack expansion. */
    for (int packed = 0; packed < 2; packed++) {
        CLEANUP(buffer_free) struct buffer name = {0};
        buffer_printf(&name, "_Z1f%s1AI1BIiiE", packed ? "Dp" : "");
        for (const char *id = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
            buffer_printf(&name, "S0_IS%c_S%c_S%c_E", *id, *id, *id);
        buffer_puts(&name, "E");
        assert_demangles(buffer_string(&name), NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kinds_are_told_by_their_first_bytes),
        cmocka_unit_test(ptx_is_read_as_people_save_it),
        cmocka_unit_test(ptx_parameters_are_laid_out),
        cmocka_unit_test(ptx_declarations_have_sizes_and_spaces),
        cmocka_unit_test(damaged_ptx_is_refused),
        cmocka_unit_test(each_toolkit_marks_a_cubins_target_its_own_way),
        cmocka_unit_test(a_relocatable_cubin_loads_only_if_it_was_assembled_by_hand),
        cmocka_unit_test(a_cubin_kernel_gathers_its_sections),
        cmocka_unit_test(code_object_features_depend_on_the_version),
        cmocka_unit_test(a_code_object_joins_symbols_and_metadata),
        cmocka_unit_test(a_shared_variable_of_a_code_object_has_its_alignment),
        cmocka_unit_test(cpu_kernels_are_the_marked_functions_or_else_all),
        cmocka_unit_test(spirv_names_its_entry_points_in_either_byte_order),
        cmocka_unit_test(bitcode_gives_its_triple_through_a_wrapper),
        cmocka_unit_test(demangling_is_bounded),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
