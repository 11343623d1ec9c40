/* Lists of GPUs, as check and prune take them. Build systems separate theirs with commas,
 * semicolons or blanks. */
#include "gpus.h"

#include "support/text.h"

#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define SEPARATORS ",;" BLANKS

struct device_list {
    offkit_device *items;
    size_t count;
};

static void add_device(struct device_list *list, offkit_device device)
{
    FOR_EACH (known, *list) {
        if (same_text(known->gpu.name, device.gpu.name)) {
            known->cuda = MAX_OF(known->cuda, device.cuda);
            return;
        }
    }
    list->items = resize(list->items, list->count + 1, sizeof device);
    list->items[list->count++] = device;
}

static offkit_status add_named(struct device_list *list, const char *name, offkit_error *err)
{
    bool is_native = strcasecmp(name, "native") == 0;
    offkit_device named = {0};
    offkit_devices found = {&named, 1};
    offkit_status status =
        is_native ? offkit_devices_find(&found, err) : offkit_gpu_parse(name, &named.gpu, err);
    for (size_t i = 0; !status && i < found.count; i++)
        add_device(list, found.items[i]);
    if (is_native)
        offkit_free(found.items);
    return status;
}

/* A name may have a blank in it, as "sm 90" has. */
static size_t length_of_name(const char *text)
{
    offkit_gpu gpu;
    size_t word = strcspn(text, SEPARATORS);
    size_t both = text[word] == ' ' ? word + 1 + strcspn(text + word + 1, SEPARATORS) : word;
    return offkit_gpu_parse(keep_text(text, both), &gpu, NULL) ? word : both;
}

offkit_devices parse_gpu_lists(struct words lists, unsigned cuda)
{
    struct device_list list = {0};
    offkit_status status = OFFKIT_OK;
    offkit_error err;
    FOR_EACH (text, lists) {
        for (const char *at = *text; !status && *(at += strspn(at, SEPARATORS));) {
            size_t length = length_of_name(at);
            status = add_named(&list, keep_text(at, length), &err);
            at += length;
        }
    }
    at_end(offkit_free, list.items);
    check(status, &err);
    if (lists.count && !list.count)
        die_of_usage("--gpu names no GPU");
    for (size_t i = 0; cuda && i < list.count; i++)
        list.items[i].cuda = cuda;
    return (offkit_devices){list.items, list.count};
}
