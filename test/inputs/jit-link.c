/* jit-link FATBIN OPTION: links it with nvJitLink, and prints the cubin. */
#include <nvJitLink.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, const char **argv)
{
    nvJitLinkHandle link;
    size_t size;
    char *cubin;
    return argc != 3 || nvJitLinkCreate(&link, 1, argv + 2) ||
           nvJitLinkAddFile(link, NVJITLINK_INPUT_FATBIN, argv[1]) || nvJitLinkComplete(link) ||
           nvJitLinkGetLinkedCubinSize(link, &size) || !(cubin = malloc(size)) ||
           nvJitLinkGetLinkedCubin(link, cubin) || !fwrite(cubin, size, 1, stdout);
}
