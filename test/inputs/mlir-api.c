/* Lists, compiles and runs a module that is in memory, and survives one that kills MLIR. */
#include <offkit/compile.h>
#include <stdio.h>
#include <string.h>

static char text[1 << 20];

int main(int argc, char **argv)
{
    offkit_source source = {"given", {(const uint8_t *)text, fread(text, 1, sizeof text, stdin)}};
    offkit_sources sources = {&source, 1};
    offkit_region_setting setting = {OFFKIT_EVERY_REGION, true, true, true, 1, 2, 3, "p"};
    offkit_compile_options options = {sizeof options, .settings = &setting, .setting_count = 1};
    offkit_source_regions regions;
    offkit_output object = {0};
    offkit_error err;
    int status = -1;
    (void)argc;
    if (offkit_list_regions(sources, &options, &regions, &err) ||
        offkit_compile(sources, NULL, &object, &err) ||
        offkit_run(sources, NULL, (const char *const *)argv, &status, &err))
        return puts(err.message);
    printf("%s %s %.3s %d\n", regions.items[0].name, regions.items[0].location, object.data + 1,
           status);
    offkit_free(regions.items);
    offkit_free(object.data);

    memset(text + sprintf(text, "module attributes {a.b = "), '[', sizeof text / 2);
    source.bytes.size = sizeof text / 2;
    return offkit_compile(sources, NULL, &object, NULL) != OFFKIT_MALFORMED;
}
