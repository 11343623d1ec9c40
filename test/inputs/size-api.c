/* Measures and compares two files through the API, and prints the results after closing them. */
#include <offkit/diff.h>
#include <offkit/size.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    const offkit_view by_kind = OFFKIT_VIEW_KIND;
    offkit_size_options options = {sizeof options, &by_kind, 1};
    offkit_file *before = NULL, *after = NULL;
    offkit_sizes *sizes = NULL;
    offkit_difference *difference = NULL;
    offkit_output page = {0};
    offkit_error err = {0};
    if (argc != 3 || offkit_open(argv[1], NULL, &before, &err) ||
        offkit_open(argv[2], NULL, &after, &err) ||
        offkit_size((const offkit_file *[]){before, after}, 2, &options, &sizes, &err) ||
        offkit_diff(before, after, NULL, &difference, &err) ||
        offkit_sizes_write_html(sizes, NULL, &page, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    offkit_close(before);
    offkit_close(after);
    const offkit_size_row *largest = sizes->total.rows[0];
    printf("%s %llu %s %.15s\n", largest->name, (unsigned long long)largest->stored,
           difference->files[0].images[0].parts[0].name, (const char *)page.data);
    offkit_free(page.data);
    offkit_sizes_free(sizes);
    offkit_difference_free(difference);
    return 0;
}
