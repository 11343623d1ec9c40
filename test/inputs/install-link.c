/* install-link FAT.o OUT.o: a device link through the library, which has to find its module. */
#include <offkit/link.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    offkit_link_input input = {.name = argv[1]};
    offkit_output output = {.path = argv[2]};
    offkit_error err;
    if (offkit_link((offkit_link_inputs){&input, 1}, NULL, &output, &err) == OFFKIT_OK)
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
