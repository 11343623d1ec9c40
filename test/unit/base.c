#include "base/error.h"
#include "base/map.h"
#include "base/parallel.h"
#include "support/json.h"
#include "support/text.h"
#include "unit.h"

TEST(slices_never_wrap_around)
{
    span bytes = SPAN_LITERAL("\x01\x02\x03\x04"), part;
    assert_true(span_slice(bytes, 4, 0, &part));
    assert_false(span_slice(bytes, 2, UINT64_MAX - 1, &part));
    assert_false(span_table(bytes, 0, 1ULL << 61, 8, &part));
    assert_int_equal(part.size, 0);
    assert_int_equal(load_le32(bytes, 0), 0x04030201);
    assert_int_equal(load_uint(bytes, 1, 2, true), 0x0203);
    assert_int_equal(load_le32(bytes, 1), 0);
    assert_null(span_string(bytes, 0));
}

TEST(a_long_message_keeps_its_place_and_cause)
{
    char name[3000] = {0};
    offkit_error err;
    memset(name, 'x', sizeof name - 1);
    error_set(&err, OFFKIT_INVALID, "%s is \033[2Jbad", name);
    error_prefix(&err, "a\nb");
    assert_true(starts_with(err.message, "a\\x0ab: xxx"));
    assert_true(ends_with(err.message, "x is \\x1b[2Jbad"));
}

TEST(options_may_be_older_or_newer)
{
    offkit_error err;
    struct {
        size_t size, known;
    } options;
    size_t older[] = {sizeof(size_t), 7}, newer[] = {3 * sizeof(size_t), 7, 0};
    assert_ok(READ_OPTIONS(&options, older, &err));
    assert_int_equal(options.known, 0);
    assert_ok(READ_OPTIONS(&options, newer, &err));
    assert_int_equal(options.known, 7);
    newer[2] = 1;
    assert_fails(READ_OPTIONS(&options, newer, &err), OFFKIT_UNSUPPORTED, "newer offkit");
}

TEST(a_map_survives_growth)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct map map = {0};
    for (size_t i = 0; i < 5000; i++)
        *map_at(&arena, &map, span_of_string(arena_printf(&arena, "key%zu", i))) = i;
    for (size_t i = 0; i < 5000; i++)
        assert_int_equal(map_get(&map, span_of_string(arena_printf(&arena, "key%zu", i))), i);
    assert_int_equal(map_get(&map, SPAN_LITERAL("key")), MAP_MISSING);
}

static offkit_status fail_from_100(void *context, size_t index, unsigned worker, offkit_error *err)
{
    (void)context, (void)worker;
    return index < 100 ? OFFKIT_OK : invalid(err, "task %zu.", index);
}

TEST(the_earliest_failure_is_reported)
{
    offkit_error err;
    for (int round = 0; round < 50; round++)
        assert_fails(parallel_for(8, 1000, fail_from_100, NULL, &err), OFFKIT_INVALID, "task 100.");
}

TEST(json_strings_stay_text)
{
    CLEANUP(buffer_free) struct buffer out = {0};
    struct json json = {.out = &out};
    json_string(&json, NULL, "\"\\\n\xc3\xa9\xff\xed\xa0\x80\xc2\x9b");
    assert_string_equal(buffer_string(&out),
                        "\"\\\"\\\\\\u000a\xc3\xa9\\ufffd\\ufffd\\ufffd\\ufffd\\u009b\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_never_wrap_around),
        cmocka_unit_test(a_long_message_keeps_its_place_and_cause),
        cmocka_unit_test(options_may_be_older_or_newer),
        cmocka_unit_test(a_map_survives_growth),
        cmocka_unit_test(the_earliest_failure_is_reported),
        cmocka_unit_test(json_strings_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
