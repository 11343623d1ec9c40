/* MLIR's context, its parser and passes, and what they have to say. */
#include "mlir/program.h"

#include "module/budget.h"

#include <mlir-c/Diagnostics.h>
#include <mlir-c/Pass.h>
#include <mlir-c/RegisterEverything.h>
#include <stdio.h>
#include <stdlib.h>

static bool names_line(MlirLocation location)
{
    return mlirLocationIsAFileLineColRange(location) &&
           mlirLocationFileLineColRangeGetStartLine(location);
}

MlirLocation file_location(MlirLocation location)
{
    if (mlirLocationIsAFileLineColRange(location))
        return location;
    if (mlirLocationIsAName(location))
        return file_location(mlirLocationNameGetChildLoc(location));
    if (mlirLocationIsACallSite(location)) {
        MlirLocation callee = file_location(mlirLocationCallSiteGetCallee(location));
        return names_line(callee) && !is_region_label(callee)
                   ? callee
                   : file_location(mlirLocationCallSiteGetCaller(location));
    }
    MlirLocation found =
        mlirLocationFileLineColGet(mlirLocationGetContext(location), string_ref(""), 0, 0);
    if (mlirLocationIsAFused(location)) {
        CLEANUP(arena_free) struct arena arena = {0};
        unsigned count = mlirLocationFusedGetNumLocations(location);
        MlirLocation *parts = NEW(&arena, MlirLocation, count + 1);
        MUST(parts);
        mlirLocationFusedGetLocations(location, parts);
        for (unsigned i = 0; i < count && !names_line(found); i++)
            found = file_location(parts[i]);
    }
    return found;
}

const char *location_text(const struct program *program, MlirLocation location)
{
    location = file_location(location);
    MlirStringRef file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location));
    /* That is what the parser calls a source in memory. */
    bool is_own = !file.length || span_equal(span_of_ref(file), SPAN_LITERAL("-"));
    const char *text = program->file;
    if (names_line(location))
        text = arena_printf(program->arena, "%s:%d:%d", is_own ? program->file : file.data,
                            mlirLocationFileLineColRangeGetStartLine(location),
                            mlirLocationFileLineColRangeGetStartColumn(location));
    MUST(text);
    return text;
}

static MlirLogicalResult note_diagnostic(MlirDiagnostic diagnostic, void *context)
{
    struct program *program = context;
    CLEANUP(buffer_free) struct buffer text = {0};
    const char *place = location_text(program, mlirDiagnosticGetLocation(diagnostic));
    mlirDiagnosticPrint(diagnostic, append_ref, &text);
    const char *message = buffer_string(&text);
    int length = (int)strcspn(message, "\n");
    if (mlirDiagnosticGetSeverity(diagnostic) != MlirDiagnosticError)
        fprintf(stderr, "%s: warning: %.*s\n", place, length, message);
    else if (!program->err->status)
        error_set(program->err, OFFKIT_UNSUPPORTED, "%s: %.*s", place, length, message);
    return mlirLogicalResultSuccess();
}

struct program *program_new(offkit_error *err)
{
    struct program *program = calloc(1, sizeof *program);
    MUST(program && (program->arena = calloc(1, sizeof *program->arena)));
    MlirDialectRegistry registry = mlirDialectRegistryCreate();
    mlirRegisterAllDialects(registry);
    /* With no threads, so that the process can fork. */
    program->context = mlirContextCreateWithRegistry(registry, false);
    program->err = err;
    err->status = OFFKIT_OK;
    /* Flang leaves FIR's types behind in attributes. */
    mlirContextSetAllowUnregisteredDialects(program->context, true);
    mlirContextAttachDiagnosticHandler(program->context, note_diagnostic, program, NULL);
    return program;
}

offkit_status parse_source(struct program *program, offkit_source source, MlirOperation *module)
{
    span bytes = span_skip_byte_order_mark(source.bytes);
    program->file = source.name;
    /* The parser needs a NUL at the end, and bytecode's blobs are used where they lie. It is not
     * told the file's name, which so stays out of the output. */
    enum { MOST_ALIGNMENT = 4096 };
    char *copy = aligned_alloc(MOST_ALIGNMENT, align_up(bytes.size + 1, MOST_ALIGNMENT));
    MUST(copy && arena_defer(program->arena, free, copy));
    memcpy(copy, bytes.data ? (const void *)bytes.data : "", bytes.size);
    copy[bytes.size] = 0;
    struct budget budget = budget_start(bytes.size);
    MlirModule parsed =
        mlirModuleCreateParse(program->context, mlirStringRefCreate(copy, bytes.size));
    budget_end(&budget);
    if (!EXISTS(parsed)) {
        if (!program->err->status)
            error_set(program->err, OFFKIT_MALFORMED, "%s: not valid MLIR", source.name);
        return program->err->status = OFFKIT_MALFORMED;
    }
    *module = mlirModuleGetOperation(parsed);
    return OFFKIT_OK;
}

offkit_status run_passes(MlirOperation op, const char *pipeline)
{
    CLEANUP(buffer_free) struct buffer problem = {0};
    mlirRegisterAllPasses();
    MlirPassManager manager =
        mlirPassManagerCreateOnOperation(mlirOperationGetContext(op), string_ref(op_name(op)));
    /* Verifying after every pass would take longer than the passes. */
    mlirPassManagerEnableVerifier(manager, false);
    if (mlirLogicalResultIsFailure(
            mlirOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(manager),
                                         string_ref(pipeline), append_ref, &problem)))
        return refuse(op, "%s", buffer_string(&problem));
    if (mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(manager, op)))
        return refuse(op, "MLIR cannot lower this module");
    return OFFKIT_OK;
}
