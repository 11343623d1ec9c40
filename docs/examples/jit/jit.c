/* Registers an image from memory and launches its kernel, as a JIT would.
 *
 *     cc jit.c -loffkit -o jit
 *     ./jit saxpy.so       libomptarget, with the image of ../openmp
 *     ./jit saxpy.ptx      CUDART, with that of ../cuda
 *     ./jit saxpy.hsaco    HIP, with that of ../hip
 *
 * The image says which runtime it is for, and the program links to none of them. */
#include <offkit/module.h>
#include <stdio.h>

static offkit_status run_saxpy(const offkit_module *module, offkit_error *err)
{
    float a = 2, x[] = {1, 2, 3, 4}, y[] = {10, 20, 30, 40};
    int n = 4;
    offkit_argument arguments[] = {OFFKIT_VALUE(n), OFFKIT_VALUE(a), OFFKIT_IN(x, sizeof x),
                                   OFFKIT_INOUT(y, sizeof y)};
    offkit_launch_options shape = {.size = sizeof shape, .grid = {1}, .block = {4}};
    void *saxpy;
    if (offkit_module_lookup(module, "saxpy", &saxpy, err) ||
        offkit_module_launch(module, saxpy, &shape, arguments, 4, err))
        return err->status;
    printf("y = %g %g %g %g\n", y[0], y[1], y[2], y[3]);
    return OFFKIT_OK;
}

int main(int argc, char **argv)
{
    /* This stands for the bytes that a compiler has just made. */
    static uint8_t code[1 << 20];
    FILE *source = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!source) {
        fputs("usage: jit IMAGE\n", stderr);
        return 2;
    }
    offkit_bytes bytes = {code, fread(code, 1, sizeof code, source)};
    fclose(source);

    offkit_open_options options = {.size = sizeof options, .as_image = true};
    offkit_file *file = NULL;
    offkit_module *module = NULL;
    offkit_error err;
    bool failed = offkit_open_memory(bytes, &options, &file, &err) ||
                  offkit_register(offkit_file_images(file), NULL, &module, &err) ||
                  run_saxpy(module, &err);
    if (failed)
        fprintf(stderr, "cannot run: %s\n", err.message);
    offkit_unregister(module);
    offkit_close(file);
    return failed;
}
