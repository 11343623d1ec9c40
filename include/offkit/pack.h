/* Writing containers, and taking them apart. */
#ifndef OFFKIT_PACK_H
#define OFFKIT_PACK_H

#include <offkit/file.h>

typedef struct offkit_compression {
    /** OFFKIT_CODEC_NONE leaves an image as it is where the format allows, and otherwise plain. */
    offkit_codec codec;
    int level;       /**< 0 for the level that the vendor's tool uses */
    bool decompress; /**< with OFFKIT_CODEC_NONE: store every image plain */
} offkit_compression;

typedef struct offkit_pack_options {
    size_t size;
    offkit_format format; /**< default OFFKIT_FORMAT_OFFLOAD */
    offkit_compression compression;
    /** The LLVM release that will read an offload binary; default 22. Up to 20 HIP has another
     *  number, and from 23 the container is version 2. */
    unsigned llvm;
    unsigned jobs; /**< threads; 0 for every core. They never change the result. */

    /* Bundles. */
    const char *host; /**< the triple of the empty host entry, or "none"; default this machine's */
    uint32_t alignment; /**< of each image; default 4096 for HIP and otherwise 1 */
    /** Writes the text form, with markers after this comment sign: "//", "#" or ";". */
    const char *text_comment;
} offkit_pack_options;

/** Builds a container. Images from another family of container are converted. */
OFFKIT_API offkit_status offkit_pack(offkit_images images, const offkit_pack_options *options,
                                     offkit_output *output, offkit_error *err);

/** Adds images to a relocatable ELF object for a later device link: to `.llvm.offloading`, or with
 *  OFFKIT_FORMAT_BUNDLE as the sections of a bundled object. What it held already is kept. */
OFFKIT_API offkit_status offkit_embed(const offkit_file *host, offkit_images images,
                                      const offkit_pack_options *options, offkit_output *output,
                                      offkit_error *err);

/** Writes each image, decompressed, and manifest.json into a folder. The files appear together.
 *  In a folder that exists, files of the same names are replaced and others are left. */
OFFKIT_API offkit_status offkit_unpack(offkit_images images, const char *folder, unsigned jobs,
                                       offkit_error *err);

/** Rebuilds, one after another, the containers that a manifest describes. */
OFFKIT_API offkit_status offkit_pack_manifest(const char *manifest_path, unsigned jobs,
                                              offkit_output *output, offkit_error *err);

/** Writes the blob that cuModuleLoad or hipModuleLoad takes: the one image among `images` that
 *  the selector's GPU would load. OFFKIT_NO_MATCH if there is none, and OFFKIT_INVALID if there
 *  are several or it still needs a device link. In memory, a NUL follows the bytes. */
OFFKIT_API offkit_status offkit_extract(offkit_images images, const offkit_selector *selector,
                                        offkit_output *output, offkit_error *err);

/** Likewise, but writes every blob that qualifies into a folder. */
OFFKIT_API offkit_status offkit_extract_all(offkit_images images, const offkit_selector *selector,
                                            const char *folder, offkit_error *err);

#endif
