/* Flang leaves a Fortran main program in a CPU's device code, where it never runs. The procedures
 * that it calls exist on the host only, so its references must not count. */
#include "link/link.h"

#include "module/llvm.h"
#include "support/text.h"

enum use { UNUSED, USED_BY_MAIN, USED_ELSEWHERE };

static bool find_main(const struct elf_symbols *symbols, struct elf_symbol *found)
{
    for (size_t i = 1; i < symbols->count; i++) {
        *found = elf_symbol(symbols, i);
        if (found->section != SHN_UNDEF && same_text(found->name, FORTRAN_MAIN))
            return true;
    }
    return false;
}

static offkit_status find_uses(const struct elf_symbols *symbols, const struct elf_symbol *program,
                               uint8_t *uses, offkit_error *err)
{
    const struct elf *elf = symbols->elf;
    uint64_t examined = 0;
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section table = elf_section(elf, i);
        size_t count = elf_relocation_count(elf, &table);
        if ((examined += count) > elf->bytes.size)
            return malformed(err, "the relocations overlap");
        for (size_t j = 0; j < count; j++) {
            struct elf_relocation relocation = elf_relocation(elf, &table, j);
            bool in_main = table.info == program->section &&
                           relocation.offset - program->value < program->size;
            if (relocation.symbol < symbols->count && uses[relocation.symbol] != USED_ELSEWHERE)
                uses[relocation.symbol] = in_main ? USED_BY_MAIN : USED_ELSEWHERE;
        }
    }
    return OFFKIT_OK;
}

offkit_status weaken_fortran_main(struct arena *arena, span *object, offkit_error *err)
{
    struct elf elf;
    struct elf_symbol program;
    TRY(elf_open(*object, &elf, err));
    struct elf_symbols symbols = elf_symbols(&elf, elf_find_type(&elf, SHT_SYMTAB));
    if (!find_main(&symbols, &program))
        return OFFKIT_OK;
    uint8_t *uses = NEW(arena, uint8_t, symbols.count);
    uint8_t *copy = (uint8_t *)arena_string(arena, *object);
    NEED(uses && copy);
    TRY(find_uses(&symbols, &program, uses, err));
    for (size_t i = 1; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol(&symbols, i);
        uint8_t *record = copy + span_offset(*object, symbols.table) + i * ELF_SIZE(&elf, Sym);
        if (uses[i] == USED_BY_MAIN && symbol.section == SHN_UNDEF)
            ELF_SET(&elf, record, Sym, st_info, ELF64_ST_INFO(STB_WEAK, symbol.type));
    }
    *object = span_of(copy, object->size);
    return OFFKIT_OK;
}
