#include "image/linkage.h"

#include "image/reader.h"
#include "module/llvm.h"

static enum binding elf_binding(const struct elf_symbol *symbol)
{
    if (symbol->section == SHN_UNDEF)
        return symbol->binding == STB_WEAK ? BINDING_OPTIONAL : BINDING_NEEDED;
    return symbol->section == ELF_COMMON ? BINDING_COMMON : BINDING_DEFINED;
}

static offkit_status elf_linkage(struct arena *arena, span bytes, linkage_list *symbols,
                                 offkit_error *err)
{
    struct elf elf;
    struct elf_symbols table;
    TRY(open_symbols(bytes, &elf, &table, err));
    for (size_t i = 1; i < table.count; i++) {
        struct elf_symbol symbol = elf_symbol(&table, i);
        if (symbol.binding != STB_LOCAL && *symbol.name &&
            (elf.type == ET_REL || symbol.section == SHN_UNDEF))
            NEED(PUSH(arena, symbols,
                      (struct linkage){span_of_string(symbol.name), elf_binding(&symbol)}));
    }
    return OFFKIT_OK;
}

offkit_status read_linkage(struct arena *arena, span bytes, linkage_list *symbols,
                           offkit_error *err)
{
    if (span_starts_with(bytes, ELF_MAGIC))
        return elf_linkage(arena, bytes, symbols, err);
    if (is_bitcode(bytes)) {
        const struct llvm_module *llvm;
        offkit_status status = bitcode_linkage(arena, bytes, symbols, err);
        if (status != OFFKIT_NO_MATCH)
            return status;
        TRY(llvm_load(&llvm, err));
    }
    offkit_symbols listed;
    TRY(image_symbols(arena, bytes, &listed, err));
    FOR_EACH (item, listed) {
        bool is_needed = (*item)->kind == OFFKIT_SYMBOL_UNDEFINED;
        NEED((*item)->local ||
             PUSH(arena, symbols,
                  (struct linkage){span_of_string((*item)->name),
                                   is_needed ? BINDING_NEEDED : BINDING_DEFINED}));
    }
    return OFFKIT_OK;
}
