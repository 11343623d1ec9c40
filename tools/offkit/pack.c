/* pack and embed, which differ only in where the container goes. */
#include "command.h"

static offkit_pack_options options = {.size = sizeof options};
static const char *format, *manifest;

static void set_alignment(const struct flag *flag, const char *value)
{
    unsigned alignment;
    set_number(&(struct flag){flag->name, .target = &alignment}, value);
    options.alignment = alignment;
}

static const struct flag shared_flags[] = {
    {"format", 0, "FORMAT", "offload (the default), bundle or, for pack, fatbin", set_text,
     (void *)&format},
    {"llvm", 0, "VERSION", "the release that will read an offload binary (default 22)", set_number,
     &options.llvm},
    {"host", 0, "TRIPLE", "a bundle's empty host entry, or none", set_text, (void *)&options.host},
    {0},
};

static const struct flag pack_flags[] = {
    {"compress", 0, "[=CODEC[:LEVEL]]", "zstd; for a fatbin also lz4, for a bundle zlib; or none",
     set_compression, &options.compression},
    {"align", 0, "BYTES", "of a bundle's images (default 4096 for HIP, else 1)", set_alignment,
     NULL},
    {"text", 0, "COMMENT", "write a text bundle, with markers after //, # or ;", set_text,
     (void *)&options.text_comment},
    {"manifest", 0, "FILE", "rebuild what unpack took apart", set_text, (void *)&manifest},
    {0},
};

static offkit_images prepare(struct words operands)
{
    offkit_error err;
    options.jobs = settings.jobs;
    if (format)
        check(offkit_format_parse(format, &options.format, &err), &err);
    if (format && options.format == OFFKIT_FORMAT_NONE)
        die_of_usage("--format is offload, bundle or fatbin");
    return select_images(open_images(operands));
}

static enum exit_status pack_manifest(struct words operands)
{
    const offkit_compression *compression = &options.compression;
    if (operands.count || format || options.llvm || options.host || options.alignment ||
        options.text_comment || compression->codec || compression->decompress || has_selector())
        die_of_usage(
            "the manifest says what to pack and how; edit it rather than give images or options");
    offkit_output output = {required_output((struct words){&manifest, 1})};
    offkit_error err;
    check(offkit_pack_manifest(manifest, settings.jobs, &output, &err), &err);
    return EXIT_YES;
}

static enum exit_status pack(struct words operands)
{
    if (manifest)
        return pack_manifest(operands);
    offkit_output output = {required_output(operands)};
    offkit_error err;
    check(offkit_pack(prepare(operands), &options, &output, &err), &err);
    return EXIT_YES;
}

static enum exit_status embed(struct words operands)
{
    if (operands.count < 2)
        die_of_usage("give a host object and at least one image");
    struct words images = {operands.items + 1, operands.count - 1};
    offkit_output output = {required_output(images)};
    const offkit_file *host = open_file(operands.items[0], (offkit_open_options){0});
    offkit_error err;
    check(offkit_embed(host, prepare(images), &options, &output, &err), &err);
    return EXIT_YES;
}

const struct command pack_command = {
    "pack",
    "build a container from images, or from a manifest",
    "[OPTION...] -o OUT IMAGE...\n-o OUT --manifest DIR/manifest.json",
    "offkit pack --format fatbin --compress -o k.fatbin k.sm_80.cubin k.ptx",
    {output_flags, image_flags, shared_flags, pack_flags, selector_flags},
    pack,
};

const struct command embed_command = {
    "embed",
    "add images to a host object, for a later device link",
    "[OPTION...] HOST.o IMAGE... -o OUT.o",
    "offkit embed host.o device.o -o fat.o",
    {output_flags, image_flags, shared_flags, selector_flags},
    embed,
};
