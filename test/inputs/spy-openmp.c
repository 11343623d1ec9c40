/* Preloaded before libomptarget, prints each registration in the mock runtime's words. With
 * -DALONE it stands in for libomptarget, on hosts where we have none. -DOLD_ENTRIES is for
 * LLVM 19 and earlier. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

struct entry {
#ifdef OLD_ENTRIES
    void *address;
    const char *name;
    uint64_t size;
    uint32_t flags, data;
#else
    uint64_t reserved;
    uint16_t version, runtime;
    uint32_t flags;
    void *address;
    const char *name;
    uint64_t size, data;
    void *aux;
#endif
};

struct descriptor {
    int32_t image_count;
    const struct {
        const char *start, *end;
        const struct entry *entries, *entries_end;
    } *images;
    const struct entry *entries, *entries_end;
};

static void pass_on(const char *name, const struct descriptor *descriptor)
{
#ifdef ALONE
    (void)name, (void)descriptor;
#else
    ((void (*)(const struct descriptor *))dlsym(RTLD_NEXT, name))(descriptor);
#endif
}

void __tgt_register_lib(const struct descriptor *descriptor)
{
    puts("RegisterFatBinary");
    for (int i = 0; i < descriptor->image_count; i++)
        printf("Image %.3s size=%td entries=%td\n", descriptor->images[i].start + 1,
               descriptor->images[i].end - descriptor->images[i].start,
               descriptor->images[i].entries_end - descriptor->images[i].entries);
    for (const struct entry *entry = descriptor->entries; entry < descriptor->entries_end; entry++)
        printf("Register%s 0 @ %s size=%d flags=%u data=%d\n",
               entry->size || entry->flags ? "Var" : "Function", entry->name, (int)entry->size,
               entry->flags, (int)entry->data);
    pass_on(__func__, descriptor);
}

void __tgt_unregister_lib(const struct descriptor *descriptor)
{
    puts("UnregisterFatBinary");
    pass_on(__func__, descriptor);
}
