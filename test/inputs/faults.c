/* Runs a call of the API once for each place at which a fault can strike it. Each time, the call
 * must give what it gives undisturbed, or fail and leave nothing behind.
 *
 *     faults FAULT CALL FILE [OTHER-FILE]
 *
 * The functions of libc that this program defines stand in for the real ones in every library. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <offkit/offkit.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define TRY(call)                                                                                  \
    if (call)                                                                                      \
    return err.status

#define PLACE "place"
#define RESULT PLACE "/result"

static enum { MEMORY, NO_MORE_MEMORY, FULL_DISK, SHORT, INTERRUPT, REWRITE } fault;
static const char *const fault_names[] = {"memory", "no-more-memory", "full-disk",
                                          "short",  "interrupt",      "rewrite"};
static const char *path, *other_path;
static offkit_file *file, *other;
static offkit_error err;
static atomic_long chances, blocks;
static long target; /* the chance at which the fault strikes; 0 while it must not */

static bool strikes(unsigned kind)
{
    return target && fault == kind && ++chances == target;
}

/* Turns every `A` of a long run in the other file into `B`, or back, with another date. */
static void rewrite(char from, char to)
{
    static char bytes[1 << 20];
    int descriptor = open(other_path, O_RDWR);
    ssize_t size = pread(descriptor, bytes, sizeof bytes, 0);
    char *run = memmem(bytes, size, (char[]){from, from, from, from, from, from}, 6);
    if (run && pwrite(descriptor, (char[]){to, to, to, to, to, to}, 6, run - bytes) != 6)
        abort();
    futimens(descriptor, (struct timespec[]){{to}, {to}});
    close(descriptor);
}

#ifdef SANITIZED
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif
void *REAL(malloc)(size_t), *REAL(calloc)(size_t, size_t), *REAL(realloc)(void *, size_t);
void REAL(free)(void *);

/* A sanitizer allocates before it is ready to check anything. */
#define EARLY __attribute__((no_sanitize("address", "undefined")))

EARLY static bool is_refused(void)
{
    if (!target)
        return false;
    if (strikes(REWRITE))
        rewrite('A', 'B');
    if (!strikes(MEMORY) && !(fault == NO_MORE_MEMORY && ++chances >= target))
        return false;
    errno = ENOMEM;
    return true;
}

EARLY static void *counted(void *block)
{
    blocks += block != NULL;
    return block;
}

EARLY void *malloc(size_t size)
{
    return is_refused() ? NULL : counted(REAL(malloc)(size));
}

EARLY void *calloc(size_t count, size_t size)
{
    return is_refused() ? NULL : counted(REAL(calloc)(count, size));
}

EARLY void *realloc(void *block, size_t size)
{
    return !block ? malloc(size) : is_refused() ? NULL : REAL(realloc)(block, size);
}

EARLY void free(void *block)
{
    blocks -= block != NULL;
    REAL(free)(block);
}

/* json-c does not survive a refusal, so liboffkit makes sure beforehand that there will be none. */
void *json_tokener_parse_ex(void *tokener, const char *text, int size)
{
    long suspended = target;
    target = 0;
    void *(*parse)(void *, const char *, int) = dlsym(RTLD_NEXT, __func__);
    void *root = parse(tokener, text, size);
    target = suspended;
    return root;
}

static bool is_full(void)
{
    bool full = target && fault == FULL_DISK && ++chances >= target;
    errno = full ? ENOSPC : errno;
    return full;
}

/* False if the transfer fails. */
static bool disturb(size_t *size)
{
    if (strikes(SHORT))
        *size -= *size / 2;
    if (!strikes(INTERRUPT))
        return true;
    errno = EINTR;
    return false;
}

ssize_t read(int from, void *data, size_t size)
{
    return disturb(&size) ? syscall(SYS_read, from, data, size) : -1;
}

ssize_t write(int to, const void *data, size_t size)
{
    return disturb(&size) && !is_full() ? syscall(SYS_write, to, data, size) : -1;
}

ssize_t copy_file_range(int from, off64_t *at, int to, off64_t *to_at, size_t size, unsigned flags)
{
    return disturb(&size) && !is_full()
               ? syscall(SYS_copy_file_range, from, at, to, to_at, size, flags)
               : -1;
}

ssize_t splice(int from, off64_t *at, int to, off64_t *to_at, size_t size, unsigned flags)
{
    return disturb(&size) && !is_full() ? syscall(SYS_splice, from, at, to, to_at, size, flags)
                                        : -1;
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return is_full() ? -1 : syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int mkdir(const char *name, mode_t mode)
{
    return is_full() ? -1 : mkdirat(AT_FDCWD, name, mode);
}

int rename(const char *from, const char *to)
{
    return is_full() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

/* A sum of hashes of all that a call has reported or written. */
static uint64_t digest;
static size_t files_left;

static void add_bytes(const char *bytes, size_t size)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (uint8_t)bytes[i]) * 0x100000001b3 + 1;
    digest += hash;
}

static void note(const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    add_bytes(text, strlen(text));
}

static const char *or_none(const char *text)
{
    return text ? text : "none";
}

static int take_file(const char *name, const struct stat *status, int type, struct FTW *walk)
{
    static char bytes[4 << 20];
    if (!walk->level)
        return 0;
    int descriptor = open(name, O_RDONLY);
    note("%s", name);
    add_bytes(bytes, type == FTW_F ? pread(descriptor, bytes, sizeof bytes, 0) : 0);
    close(descriptor);
    files_left++;
    return remove(name);
}

static offkit_output *output(const char *name)
{
    static offkit_output outputs[2];
    static unsigned next;
    outputs[++next % 2] = (offkit_output){name};
    return &outputs[next % 2];
}

static offkit_status call_open(void)
{
    offkit_file *opened;
    size_t count;
    offkit_open_options options = {sizeof options, .keep_going = true};
    TRY(offkit_open(path, &options, &opened, &err));
    offkit_images images = offkit_file_images(opened);
    for (const offkit_image *const *at = images.items; images.count--; at++)
        note("%zu %d %s %s %zu", (*at)->index, (*at)->kind, or_none((*at)->arch),
             or_none((*at)->container->member), (*at)->metadata_count);
    const offkit_error *problems = offkit_file_problems(opened, &count);
    while (count--)
        note("%s", problems[count].message);
    offkit_close(opened);
    return OFFKIT_OK;
}

static offkit_status pack(offkit_pack_options options)
{
    options.size = sizeof options;
    options.jobs = 1;
    return offkit_pack(offkit_file_images(file), &options, output(RESULT), &err);
}

static offkit_status call_pack(void)
{
    return pack((offkit_pack_options){0});
}

static offkit_status call_fatbin(void)
{
    return pack((offkit_pack_options){0, OFFKIT_FORMAT_FATBIN, {OFFKIT_CODEC_ZSTD, 1}});
}

static offkit_status call_bundle(void)
{
    return pack((offkit_pack_options){0, OFFKIT_FORMAT_BUNDLE, {OFFKIT_CODEC_ZLIB, 1}});
}

static offkit_status call_text(void)
{
    return pack((offkit_pack_options){0, OFFKIT_FORMAT_BUNDLE, .text_comment = "#"});
}

static offkit_status call_unpack(void)
{
    return offkit_unpack(offkit_file_images(file), RESULT, 1, &err);
}

static offkit_status call_manifest(void)
{
    return offkit_pack_manifest(path, 1, output(RESULT), &err);
}

static offkit_status call_extract(void)
{
    offkit_selector selector = {sizeof selector, .kernel = "math::scale<*>", .jobs = 1};
    return offkit_extract_all(offkit_file_images(file), &selector, RESULT, &err);
}

static offkit_status call_image(void)
{
    return offkit_image_write(offkit_file_images(file).items[0], output(RESULT), &err);
}

static offkit_status call_embed(void)
{
    return offkit_embed(other, offkit_file_images(file), NULL, output(RESULT), &err);
}

static offkit_status call_wrap(void)
{
    offkit_wrap_options options = {sizeof options, .header = output(RESULT ".h"), .jobs = 1,
                                   .compression = {OFFKIT_CODEC_ZSTD, 1}};
    if (fault == FULL_DISK) /* no system gives two files their names in one step */
        options.header = NULL;
    return offkit_wrap(offkit_file_images(file), &options, output(RESULT), &err);
}

static offkit_status note_symbols(void *context, size_t position, const offkit_image *image,
                                  offkit_bytes bytes, offkit_error *error)
{
    offkit_symbols *symbols;
    if (offkit_symbols_read(bytes, &symbols, error))
        return error->status;
    for (size_t i = 0; i < symbols->count; i++)
        note("%zu %s %zu", position, symbols->items[i]->name, symbols->items[i]->parameter_count);
    offkit_symbols_free(symbols);
    return OFFKIT_OK;
}

static offkit_status call_symbols(void)
{
    return offkit_visit(offkit_file_images(file), 1, note_symbols, NULL, &err);
}

static offkit_status call_entries(void)
{
    offkit_entries *entries;
    TRY(offkit_entries_read(file, &entries, &err));
    for (size_t i = 0; i < entries->count; i++)
        note("%s %s", or_none(entries->items[i]->name), or_none(entries->items[i]->symbol));
    offkit_entries_free(entries);
    return OFFKIT_OK;
}

static offkit_status check(offkit_devices devices)
{
    offkit_check_options options = {sizeof options, devices, .jobs = 1};
    offkit_reports *reports;
    TRY(offkit_check_paths(&path, 1, &options, &reports, &err));
    for (size_t i = 0; i < reports->count; i++) {
        const offkit_report *report = reports->items[i];
        note("%s %zu %zu %zu", report->path, report->images, report->entries, report->wrappers);
        for (size_t j = 0; j < report->problem_count; j++)
            note("%s", report->problems[j].message);
        for (size_t j = 0; j < report->finding_count; j++)
            note("%s", report->findings[j].message);
        for (size_t j = 0; j < report->answer_count; j++)
            note("%s %zu", report->answers[j].reason, report->answers[j].gap_count);
    }
    offkit_reports_free(reports);
    return OFFKIT_OK;
}

static offkit_status call_whole(void)
{
    return check((offkit_devices){0});
}

static offkit_status call_check(void)
{
    offkit_device devices[] = {{{"sm_80"}}, {{"sm_70"}}, {{"gfx90a"}}};
    return check((offkit_devices){devices, COUNT_OF(devices)});
}

static offkit_status call_size(void)
{
    offkit_view views[] = {OFFKIT_VIEW_ARCH, OFFKIT_VIEW_TEMPLATE, OFFKIT_VIEW_KERNEL};
    offkit_size_options options = {sizeof options, views, COUNT_OF(views), NULL, true, 1};
    offkit_sizes *sizes;
    TRY(offkit_size_paths(&path, 1, &options, &sizes, &err));
    note("%zu %zu", sizes->duplicate_count, sizes->problem_count);
    offkit_status status = offkit_sizes_write_html(sizes, "title", output(RESULT), &err);
    offkit_sizes_free(sizes);
    return status;
}

static offkit_status call_diff(void)
{
    offkit_diff_options options = {sizeof options, .jobs = 1};
    offkit_difference *difference;
    TRY(offkit_diff_paths(path, other_path, &options, &difference, &err));
    for (size_t i = 0; i < difference->file_count; i++) {
        const offkit_image_change *image = difference->files[i].images;
        for (size_t left = difference->files[i].image_count; left--; image++) {
            note("%d %u %s", image->change, image->metadata, or_none(image->target));
            for (size_t j = 0; j < image->part_count; j++)
                note("%d %s", image->parts[j].change, image->parts[j].name);
        }
    }
    offkit_difference_free(difference);
    return OFFKIT_OK;
}

static offkit_status call_prune(void)
{
    const char *gpus[] = {"sm_80", "gfx90a"};
    offkit_prune_options options = {sizeof options, gpus, COUNT_OF(gpus), .jobs = 1};
    return offkit_prune(file, &options, output(RESULT), NULL, &err);
}

static offkit_status call_prune_tree(void)
{
    const char *gpu = "sm_80";
    offkit_prune_options options = {sizeof options, &gpu, 1, .jobs = 1};
    return offkit_prune_tree(path, &options, NULL, NULL, NULL, &err);
}

#define CALL(name) {#name, call_##name}
static const struct {
    const char *name;
    offkit_status (*run)(void);
} calls[] = {CALL(open),   CALL(pack),     CALL(fatbin),  CALL(bundle),    CALL(text),
             CALL(unpack), CALL(manifest), CALL(extract), CALL(image),     CALL(embed),
             CALL(wrap),   CALL(symbols),  CALL(entries), CALL(whole),     CALL(check),
             CALL(size),   CALL(diff),     CALL(prune),   CALL(prune_tree)};

static int free_descriptors(void)
{
    int count = 0;
    for (int i = 0; i < 32; i++)
        count += fcntl(i, F_GETFD) < 0;
    return count;
}

static offkit_status attempt(offkit_status (*run)(void), long at)
{
    chances = digest = files_left = 0;
    target = at;
    offkit_status status = run();
    target = 0;
    nftw(PLACE, take_file, 4, FTW_DEPTH | FTW_PHYS);
    if (fault == REWRITE)
        rewrite('B', 'A');
    return status;
}

static const char *judge(offkit_status status, uint64_t expected)
{
    if (!status)
        return digest == expected ? NULL : "a wrong result";
    if (files_left)
        return "a file left behind";
    bool fits = fault == FULL_DISK ? strstr(err.message, "No space left") != NULL
                : fault == REWRITE ? strstr(err.message, "changed while") != NULL
                                   : fault <= NO_MORE_MEMORY && status == OFFKIT_NO_MEMORY;
    return fits ? NULL : "a wrong error";
}

int main(int argc, char **argv)
{
    size_t call = 0;
    while (strcmp(fault_names[fault], argv[1]))
        fault++;
    while (strcmp(calls[call].name, argv[2]))
        call++;
    path = argv[3];
    other_path = argv[argc - 1];
    mkdir(PLACE, 0777);
    if (fault == REWRITE)
        rewrite('B', 'A');
    offkit_open(path, NULL, &file, NULL);
    offkit_open(other_path, NULL, &other, NULL);
    if (attempt(calls[call].run, 0))
        return fprintf(stderr, "%s: %s\n", argv[2], err.message), 2;

    uint64_t expected = digest;
    long at = 0, wrong = 0;
    do {
        long held = blocks;
        int descriptors = free_descriptors();
        offkit_status status = attempt(calls[call].run, ++at);
        const char *verdict = judge(status, expected);
        if (blocks > held || free_descriptors() != descriptors)
            verdict = "a leak";
        if (verdict && wrong++ < 5)
            fprintf(stderr, "%s %s %s, at %ld: %s: %s\n", argv[1], argv[2], path, at, verdict,
                    status ? err.message : "");
    } while (chances >= at);
    offkit_close(file);
    offkit_close(other);
    printf("%s %s %s: %ld places, %ld wrong\n", argv[1], argv[2], path, at - 1, wrong);
    return wrong || at == 1;
}
