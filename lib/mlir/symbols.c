/* Which functions and variables each side needs.
 *
 * The device gets what is `declare target` for it, and whatever that or a region reaches. The host
 * gets everything else too, except what is `nohost`. */
#include "mlir/program.h"

struct symbol *find_symbol(const struct unit *unit, const char *name)
{
    size_t index = map_get(&unit->symbol_index, span_of_string(name));
    return index == MAP_MISSING ? NULL : &unit->symbols.items[index];
}

struct symbol *addressed_symbol(const struct unit *unit, MlirValue value)
{
    MlirOperation op = definition(value);
    if (is_op(op, "llvm.addrspacecast"))
        op = definition(mlirOperationGetOperand(op, 0));
    if (!is_op(op, "llvm.mlir.addressof"))
        return NULL;
    return find_symbol(unit, attribute_text(NULL, attribute(op, "global_name")));
}

bool is_shared_variable(const struct symbol *symbol)
{
    return symbol->mark == FOR_ANY && symbol->is_variable;
}

struct symbol *mapped_declared(const struct unit *unit, MlirOperation map)
{
    int group = group_size(map, MAP_POINTER) ? MAP_POINTER : MAP_VARIABLE;
    struct symbol *symbol = addressed_symbol(unit, group_operand(map, group, 0));
    return symbol && is_shared_variable(symbol) ? symbol : NULL;
}

void set_mark(MlirOperation op, const char *device_type, const char *capture)
{
    set_parsed(op, DECLARE_TARGET,
               "#omp.declaretarget<device_type = (%s), capture_clause = (%s), automap = false>",
               device_type, capture);
}

static struct symbol *add_symbol(struct arena *arena, struct unit *unit, MlirOperation op)
{
    struct symbol symbol = {op, string_attribute(op, "sym_name"),
                            .is_variable = is_op(op, "llvm.mlir.global")};
    size_t *slot = map_at(arena, &unit->symbol_index, span_of_string(symbol.name));
    MUST(slot);
    *slot = unit->symbols.count;
    ADD(arena, &unit->symbols, symbol);
    return &unit->symbols.items[*slot];
}

void require_function(struct job *job, const char *name, const char *type)
{
    struct symbol *symbol = find_symbol(job->unit, name);
    if (!symbol)
        symbol = add_symbol(job->arena, job->unit,
                            declare_function(job->module, name, parse_type(job->module, type)));
    symbol->on_device = symbol->on_host = true;
}

static offkit_status read_mark(const struct program *program, struct symbol *symbol)
{
    const char *mark = attribute_text(program->arena, attribute(symbol->op, DECLARE_TARGET));
    if (!mark)
        return OFFKIT_OK;
    if (strncmp(mark, "#omp.declaretarget<", strlen("#omp.declaretarget<")) != 0)
        return refuse(symbol->op, DECLARE_TARGET " must be an #omp.declaretarget<...>");
    symbol->mark = strstr(mark, "(nohost)") ? FOR_DEVICE
                   : strstr(mark, "(host)") ? FOR_HOST
                                            : FOR_ANY;
    symbol->is_linked = strstr(mark, "(link)");
    /* Flang says `nohost` of every function that a region calls, even if the host calls it too. */
    if (symbol->mark == FOR_DEVICE && program->outline.is_fortran && !symbol->is_variable)
        symbol->mark = FOR_ANY;
    /* The translation then sees only marks that it handles, and complete ones. */
    remove_attribute(symbol->op, DECLARE_TARGET);
    if (symbol->mark == FOR_ANY)
        set_mark(symbol->op, "any", symbol->is_linked ? "link" : "to");
    return OFFKIT_OK;
}

struct reference {
    MlirOperation from;
    struct symbol *to;
};
typedef VEC(struct reference) reference_list;

static void add_references(struct arena *arena, const struct unit *unit, MlirOperation op,
                           MlirAttribute value, reference_list *references)
{
    if (!EXISTS(value))
        return;
    for (intptr_t i = 0; mlirAttributeIsAArray(value) && i < mlirArrayAttrGetNumElements(value);
         i++)
        add_references(arena, unit, op, mlirArrayAttrGetElement(value, i), references);
    struct symbol *symbol =
        mlirAttributeIsASymbolRef(value) ? find_symbol(unit, attribute_text(arena, value)) : NULL;
    if (symbol)
        ADD(arena, references, (struct reference){op, symbol});
}

static reference_list references_in(struct arena *arena, const struct unit *unit,
                                    MlirOperation root)
{
    /* Asking for these by name is much quicker than listing each operation's attributes. */
    static const char *const holders[][2] = {
        {"llvm.call", "callee"},
        {"llvm.invoke", "callee"},
        {"llvm.mlir.addressof", "global_name"},
        {"llvm.dso_local_equivalent", "function_name"},
        {"llvm.func", "personality"},
        {"llvm.func", "comdat"},
        {"llvm.mlir.global", "comdat"},
        {"llvm.mlir.ifunc", "resolver"},
        {"llvm.mlir.global_ctors", "ctors"},
        {"llvm.mlir.global_dtors", "dtors"},
        {"omp.critical", "name"},
        {"omp.single", "copyprivate_syms"},
        {"omp.", "private_syms"},
        {"omp.", "reduction_syms"},
        {"omp.", "in_reduction_syms"},
        {"omp.", "task_reduction_syms"},
    };
    reference_list references = {0};
    op_list ops = find_ops(arena, root, NULL);
    FOR_EACH (op, ops) {
        for (size_t i = 0; i < COUNT_OF(holders); i++)
            if (is_op(*op, holders[i][0]))
                add_references(arena, unit, *op, attribute(*op, holders[i][1]), &references);
    }
    return references;
}

/* Inside a region, a variable that it maps stands for the device's copy, however it is named. */
static void use_mapped_copies(struct arena *arena, const struct unit *unit, MlirOperation region)
{
    op_list maps = region_maps(arena, region);
    op_list addresses = find_ops(arena, region, "llvm.mlir.addressof");
    FOR_EACH (op, addresses) {
        MlirValue address = mlirOperationGetResult(*op, 0);
        const struct symbol *symbol = addressed_symbol(unit, address);
        for (size_t i = 0; symbol && !is_shared_variable(symbol) && i < maps.count; i++) {
            MlirValue copy = map_argument(region, i);
            if (addressed_symbol(unit, group_operand(maps.items[i], MAP_VARIABLE, 0)) == symbol &&
                !is_member(maps, maps.items[i]) &&
                SAME(mlirValueGetType(copy), mlirValueGetType(address))) {
                mlirValueReplaceAllUsesOfWith(address, copy);
                mlirOperationDestroy(*op);
                break;
            }
        }
    }
}

static offkit_status reach_from(struct arena *arena, struct unit *unit, op_list pending,
                                bool from_regions)
{
    for (size_t i = 0; i < pending.count; i++) {
        reference_list references = references_in(arena, unit, pending.items[i]);
        FOR_EACH (reference, references) {
            struct symbol *symbol = reference->to;
            if (symbol->mark == FOR_HOST)
                return refuse(reference->from,
                              "'%s' is declared for the host only, but device code uses it here",
                              symbol->name);
            if (symbol->on_device)
                continue;
            if (from_regions && find_ops(arena, symbol->op, "omp.target").count)
                return refuse(reference->from,
                              "a region calls '%s' here, which has a region of its own",
                              symbol->name);
            symbol->on_device = true;
            ADD(arena, &pending, symbol->op);
        }
    }
    return OFFKIT_OK;
}

bool is_ready_setting(const struct unit *unit, MlirOperation op)
{
    return unit->is_ready && !string_attribute(op, "sym_name");
}

static offkit_status find_device_symbols(struct arena *arena, struct unit *unit)
{
    op_list regions = {0}, marked = {0};
    FOR_EACH (region, unit->regions) {
        use_mapped_copies(arena, unit, *region);
        ADD(arena, &regions, *region);
    }
    TRY(reach_from(arena, unit, regions, true));
    FOR_EACH (symbol, unit->symbols) {
        if (!symbol->on_device && (symbol->mark == FOR_ANY || symbol->mark == FOR_DEVICE)) {
            symbol->on_device = true;
            ADD(arena, &marked, symbol->op);
        }
    }
    FOR_EACH_OP(op, body_of(unit->module))
    {
        if (is_ready_setting(unit, op))
            ADD(arena, &marked, op);
    }
    return reach_from(arena, unit, marked, false);
}

/* Code that is on the device too may name what is `nohost`, since the host need never run it. */
static offkit_status find_host_symbols(struct arena *arena, struct unit *unit)
{
    FOR_EACH (symbol, unit->symbols)
        symbol->on_host = symbol->mark != FOR_DEVICE;
    FOR_EACH_OP(op, body_of(unit->module))
    {
        const struct symbol *user = find_symbol(unit, string_attribute(op, "sym_name"));
        if (user && user->mark == FOR_DEVICE) {
            op_list regions = find_ops(arena, op, "omp.target");
            if (regions.count)
                return refuse(regions.items[0],
                              "only the host can launch a region, and '%s' is "
                              "nohost",
                              user->name);
            continue;
        }
        reference_list references = references_in(arena, unit, op);
        FOR_EACH (reference, references) {
            if (reference->to->mark == FOR_DEVICE && !(user && user->on_device) &&
                !EXISTS(enclosing(reference->from, "omp.target")))
                return refuse(reference->from, "'%s' is nohost, but host code uses it here",
                              reference->to->name);
            reference->to->on_host = true;
        }
    }
    return OFFKIT_OK;
}

offkit_status sort_symbols(struct program *program, struct unit *unit)
{
    bool has_nohost = false;
    FOR_EACH_OP(op, body_of(unit->module))
    {
        if (is_op(op, "gpu.") || !string_attribute(op, "sym_name"))
            continue;
        struct symbol *symbol = add_symbol(program->arena, unit, op);
        TRY(read_mark(program, symbol));
        symbol->on_host = true;
        has_nohost |= symbol->mark == FOR_DEVICE;
        program->outline.uses_openmp |= symbol->mark == FOR_ANY || symbol->mark == FOR_DEVICE;
    }
    TRY(find_device_symbols(program->arena, unit));
    return has_nohost && unit == &program->host ? find_host_symbols(program->arena, unit)
                                                : OFFKIT_OK;
}
