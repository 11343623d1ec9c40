/* Reads device code with comgr, as hipModuleLoad does.
 *   comgr-load CODE-OBJECT        prints its ISA and its kernels, a line each
 *   comgr-load BUNDLE ID          prints the bytes of that entry
 *   comgr-load BUNDLE --find GPU  prints the size of what HIP finds in a plain bundle, or 0 */
#include <amd_comgr/amd_comgr.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) ((call) == AMD_COMGR_STATUS_SUCCESS ? (void)0 : (puts(#call), exit(1)))

static char bytes[64 << 20];

static amd_comgr_data_t load(const char *path, amd_comgr_data_kind_t kind)
{
    amd_comgr_data_t data;
    FILE *file = fopen(path, "rb");
    CHECK(amd_comgr_create_data(kind, &data));
    CHECK(amd_comgr_set_data(data, file ? fread(bytes, 1, sizeof bytes, file) : 0, bytes));
    CHECK(amd_comgr_set_data_name(data, "input"));
    return data;
}

static void describe(amd_comgr_data_t data)
{
    amd_comgr_metadata_node_t root, kernels, kernel, name;
    size_t size, count;
    CHECK(amd_comgr_get_data_isa_name(data, &size, NULL));
    CHECK(amd_comgr_get_data_isa_name(data, &size, bytes));
    puts(bytes);
    CHECK(amd_comgr_get_data_metadata(data, &root));
    CHECK(amd_comgr_metadata_lookup(root, "amdhsa.kernels", &kernels));
    CHECK(amd_comgr_get_metadata_list_size(kernels, &count));
    for (size_t i = 0; i < count; i++) {
        CHECK(amd_comgr_index_list_metadata(kernels, i, &kernel));
        CHECK(amd_comgr_metadata_lookup(kernel, ".name", &name));
        CHECK(amd_comgr_get_metadata_string(name, &size, NULL));
        CHECK(amd_comgr_get_metadata_string(name, &size, bytes));
        puts(bytes);
    }
}

static void unbundle(amd_comgr_data_t bundle, const char *id)
{
    amd_comgr_data_set_t in, out;
    amd_comgr_action_info_t action;
    amd_comgr_data_t entry;
    size_t size;
    CHECK(amd_comgr_create_data_set(&in));
    CHECK(amd_comgr_create_data_set(&out));
    CHECK(amd_comgr_data_set_add(in, bundle));
    CHECK(amd_comgr_create_action_info(&action));
    CHECK(amd_comgr_action_info_set_bundle_entry_ids(action, &id, 1));
    CHECK(amd_comgr_do_action(AMD_COMGR_ACTION_UNBUNDLE, action, in, out));
    CHECK(amd_comgr_action_data_get_data(out, AMD_COMGR_DATA_KIND_EXECUTABLE, 0, &entry));
    CHECK(amd_comgr_get_data(entry, &size, NULL));
    CHECK(amd_comgr_get_data(entry, &size, bytes));
    fwrite(bytes, 1, size, stdout);
}

static void find(amd_comgr_data_t bundle, const char *gpu)
{
    enum { PASSED_BY_HIP = 4096 };
    char isa[128];
    amd_comgr_code_object_info_t query = {isa};
    snprintf(isa, sizeof isa, "amdgcn-amd-amdhsa--%s", gpu);
    CHECK(amd_comgr_set_data(bundle, PASSED_BY_HIP, bytes));
    printf("%zu\n", amd_comgr_lookup_code_object(bundle, &query, 1) ? 0 : query.size);
}

int main(int argc, char **argv)
{
    if (argc == 2)
        describe(load(argv[1], AMD_COMGR_DATA_KIND_EXECUTABLE));
    else if (argc == 3)
        unbundle(load(argv[1], AMD_COMGR_DATA_KIND_OBJ_BUNDLE), argv[2]);
    else if (argc == 4)
        find(load(argv[1], AMD_COMGR_DATA_KIND_FATBIN), argv[3]);
    return argc < 2 || argc > 4;
}
