/* Reading the JSON files that people edit. A misspelt or repeated key or a value of the wrong type
 * is an error, never a default. */
#pragma once

#include "base/input.h"

#include <json-c/json_object.h>

/* The tree lives as long as the arena. A byte order mark, comments and trailing commas pass. */
offkit_status json_parse(struct arena *arena, span text, json_object **root, offkit_error *err);
/* Checks that `object` is an object with no keys outside `known`, which ends with NULL. */
offkit_status json_expect_keys(json_object *object, const char *const *known, offkit_error *err);

/* Each leaves `*value` alone if the key is absent or null. */
offkit_status json_get_string(json_object *object, const char *key, const char **value,
                              offkit_error *err);
offkit_status json_get_number(json_object *object, const char *key, uint64_t most, uint64_t *value,
                              offkit_error *err);
offkit_status json_get_bool(json_object *object, const char *key, bool *value, offkit_error *err);
offkit_status json_get_array(json_object *object, const char *key, json_object **value,
                             offkit_error *err);
/* NULL has none. */
size_t json_length(json_object *array);
