#include "unit.h"

#include "module/child.h"
#include "module/module.h"

#include <stdio.h>
#include <stdlib.h>

static offkit_status act(const void *context, struct buffer *result, offkit_error *err)
{
    const char *what = context;
    fprintf(stderr, "about\n  to %s\n", what);
    buffer_puts(result, "result");
    if (*what == 'a')
        abort();
    if (*what == 'e')
        exit(0);
    return *what == 'f' ? invalid(err, "refused") : OFFKIT_OK;
}

static void a_child_cannot_take_its_caller_down(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    offkit_error err;
    span result;
    assert_int_equal(child_call(&arena, "it", act, "work", &result, NULL, &err), OFFKIT_OK);
    assert_true(span_equal(result, SPAN_LITERAL("result")));
    assert_int_equal(child_call(&arena, "it", act, "fail", &result, NULL, &err), OFFKIT_INVALID);
    assert_string_equal(err.message, "refused");
    assert_int_equal(child_call(&arena, "it", act, "abort", &result, NULL, &err), OFFKIT_MALFORMED);
    assert_string_equal(err.message, "it failed (Aborted): about to abort");
    assert_int_equal(child_call(&arena, "it", act, "exit", &result, NULL, &err), OFFKIT_MALFORMED);
    assert_string_equal(err.message, "it failed: about to exit");
}

static void a_program_gets_its_words_as_they_are(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer printed = {0};
    offkit_error err;
    assert_int_equal(child_run((const char *[]){"/bin/echo", "$HOME;*", NULL}, &printed, &err), 0);
    assert_string_equal(buffer_string(&printed), "$HOME;*\n");
    assert_int_equal(child_run((const char *[]){"/bin/false", NULL}, &printed, &err),
                     OFFKIT_INVALID);
    assert_string_equal(err.message, "false failed");
}

static void a_missing_module_names_its_package(void **state)
{
    (void)state;
    const void *interface;
    offkit_error err;
    assert_int_equal(module_load("none", "none-dev", &interface, &err), OFFKIT_ABSENT);
    assert_non_null(strstr(err.message, "none-dev"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_cannot_take_its_caller_down),
        cmocka_unit_test(a_program_gets_its_words_as_they_are),
        cmocka_unit_test(a_missing_module_names_its_package),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
