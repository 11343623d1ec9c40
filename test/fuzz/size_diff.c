/* Any bytes as a file to measure, and to compare with a copy that differs in one byte. */
#include "base/arena.h"

#include <offkit/diff.h>
#include <offkit/size.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_sums(const offkit_size_row *row)
{
    uint64_t stored = 0;
    for (size_t i = 0; i < row->row_count; i++) {
        require(row->rows[i]->stored <= row->stored);
        stored += row->rows[i]->stored;
        check_sums(row->rows[i]);
    }
    require(!row->row_count || stored == row->stored);
}

static void measure(const offkit_file *file, size_t size, size_t view_count)
{
    static const offkit_view views[] = {OFFKIT_VIEW_MEMBER, OFFKIT_VIEW_ARCH, OFFKIT_VIEW_TEMPLATE,
                                        OFFKIT_VIEW_KERNEL};
    offkit_size_options options = {sizeof options, views, view_count, .find_duplicates = true,
                                   .jobs = 1};
    offkit_sizes *sizes;
    offkit_output page = {0};
    if (offkit_size(&file, 1, &options, &sizes, NULL))
        return;
    require(sizes->total.stored == size);
    check_sums(&sizes->total);
    offkit_sizes_write_html(sizes, NULL, &page, NULL);
    offkit_free(page.data);
    offkit_sizes_free(sizes);
}

static void compare(const offkit_file *before, span other)
{
    offkit_diff_options options = {sizeof options, .jobs = 1};
    offkit_file *after;
    offkit_difference *difference;
    if (offkit_open_memory(other, NULL, &after, NULL))
        return;
    if (offkit_diff(before, after, &options, &difference, NULL) == OFFKIT_OK)
        require(difference->change || !difference->images_before);
    offkit_difference_free(difference);
    offkit_close(after);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    span bytes = span_of(data, size);
    offkit_file *file;
    /* A thin archive would name files on this machine. */
    if (!size || span_starts_with(bytes, SPAN_LITERAL("!<thin>")) ||
        offkit_open_memory(bytes, NULL, &file, NULL))
        return 0;
    measure(file, size, 2);
    measure(file, size, 4);
    CLEANUP(arena_free) struct arena arena = {0};
    char *copy = arena_string(&arena, bytes);
    copy[(load_le32(bytes, size / 2) + size / 3) % size] ^= 1;
    compare(file, span_of(copy, size));
    offkit_close(file);
    return 0;
}
