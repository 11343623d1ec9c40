#include "container/container.h"

#include "base/output.h"
#include "container/bundle.h"

offkit_status layout_check_codec(offkit_format format, offkit_codec codec, offkit_error *err)
{
    static const offkit_codec other_codec[] = {[OFFKIT_FORMAT_BUNDLE] = OFFKIT_CODEC_ZLIB,
                                               [OFFKIT_FORMAT_FATBIN] = OFFKIT_CODEC_LZ4};
    offkit_codec other = other_codec[format];
    if (codec == OFFKIT_CODEC_NONE || codec == OFFKIT_CODEC_ZSTD || codec == other)
        return OFFKIT_OK;
    return invalid(err, "the %s format has no %s; use zstd%s%s", offkit_format_name(format),
                   offkit_codec_name(codec), other ? " or " : "",
                   other ? offkit_codec_name(other) : "");
}

offkit_status check_llvm_version(unsigned llvm, offkit_error *err)
{
    if (llvm && (llvm < OLDEST_LLVM || llvm > NEWEST_LLVM))
        return failure(err, OFFKIT_UNSUPPORTED, "offkit knows LLVM %d to %d, not %u", OLDEST_LLVM,
                       NEWEST_LLVM, llvm);
    return OFFKIT_OK;
}

static offkit_status check_options(const offkit_pack_options *options, offkit_format format,
                                   offkit_error *err)
{
    offkit_codec codec = options->compression.codec;
    if (!offkit_format_name(format))
        return invalid(err, "unknown format %u", format);
    TRY(compression_check_level(codec, options->compression.level, err));
    TRY(check_llvm_version(options->llvm, err));
    if (format == OFFKIT_FORMAT_OFFLOAD && codec)
        return invalid(
            err,
            "LLVM reads no compressed offload binaries; use --format bundle or fatbin, or wrap --compress");
    if (format != OFFKIT_FORMAT_BUNDLE && (options->alignment || options->text_comment))
        return invalid(err, "only a bundle has an alignment or a text form; add --format bundle");
    return layout_check_codec(format, codec, err);
}

offkit_status container_plan(struct arena *arena, const offkit_pack_options *options,
                             offkit_images images, struct layout *layout, offkit_images *slots,
                             offkit_error *err)
{
    *layout = (struct layout){.format = options->format ? options->format : OFFKIT_FORMAT_OFFLOAD,
                              .form = options->text_comment ? FORM_TEXT : FORM_BINARY,
                              .alignment = options->alignment,
                              .text_comment = options->text_comment,
                              .llvm = options->llvm,
                              .compression = options->compression,
                              .jobs = options->jobs};
    TRY(check_options(options, layout->format, err));
    if (!images.count)
        return failure(err, OFFKIT_NO_MATCH, "there are no images to write");
    *slots = images;
    if (layout->format == OFFKIT_FORMAT_OFFLOAD) {
        layout->compression.decompress = true;
        return OFFKIT_OK;
    }
    TRY(images_flatten(arena, images, slots, err));
    if (layout->format == OFFKIT_FORMAT_FATBIN)
        return OFFKIT_OK;
    FOR_EACH (image, *slots) {
        if (!layout->alignment && (*image)->runtime != OFFKIT_RUNTIME_OPENMP && (*image)->arch)
            layout->alignment = HIP_ALIGNMENT;
    }
    return bundle_plan(arena, layout, *slots, options->host ? options->host : NATIVE_TRIPLE, slots,
                       err);
}

offkit_status offkit_pack(offkit_images images, const offkit_pack_options *given,
                          offkit_output *output, offkit_error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    offkit_pack_options options;
    struct layout layout;
    offkit_images slots;
    struct rope rope = {.arena = &arena};
    TRY(READ_OPTIONS(&options, given, err));
    TRY(container_plan(&arena, &options, images, &layout, &slots, err));
    TRY(container_write(&layout, slots, &rope, err));
    return output_rope(output, &rope, err);
}
