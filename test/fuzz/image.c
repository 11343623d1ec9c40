/* Any bytes as an image, as a GPU's name and as a mangled name. */
#include "image/image.h"

#include "target/target.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_symbol(span image, const offkit_symbol *symbol)
{
    span contents = symbol->contents;
    require(!contents.size || span_holds(image, span_offset(image, contents), contents.size));
    require(strlen(symbol->name) <= image.size);
    for (size_t i = 0; i < symbol->parameter_count; i++)
        require(span_of_string(symbol->parameters[i].type).size <= image.size);
}

static void check_text(const char *text)
{
    struct target target, again;
    offkit_free(offkit_demangle(text));
    if (target_parse(text, &target))
        require(target_parse(target_name(&target).name, &again) &&
                target_overlaps(&target, &again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(arena_free) struct arena arena = {0};
    span image = span_of(data, size);
    offkit_error err;
    struct identity identity;
    offkit_symbols symbols;
    if (image_identify(image, &identity, &err) == OFFKIT_OK)
        require(!image_contradicts_arch(&identity, identity.arch));
    if (image_symbols(&arena, image, &symbols, &err) == OFFKIT_OK)
        FOR_EACH (symbol, symbols)
            check_symbol(image, *symbol);
    require(!image_is_cpu_device_code(image) || identity.kind == OFFKIT_KIND_ELF);
    check_text(arena_string(&arena, image));
    return 0;
}
