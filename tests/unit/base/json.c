#include "base/json.h"

#include <criterion/criterion.h>

#include "base/clock.h"

Test(json, a_loop_meets_every_element_and_can_be_left) {
    scoped_json *array = json_tokener_parse("[1, null, 3, 4]");
    int met = 0, nulls = 0;

    for_each_element (array, element) {
        met++;
        nulls += !element;
        if (json_object_get_int(element) == 3)
            break;
    }
    cr_expect_eq(met, 3);
    cr_expect_eq(nulls, 1);
}

Test(json, what_is_no_array_has_no_elements) {
    scoped_json *object = json_tokener_parse("{\"empty\": []}");
    json_object *values[] = {NULL, object, json_list(object, "empty")};

    for (size_t i = 0; i < COUNT_OF(values); i++) {
        cr_expect_eq(json_count(values[i]), 0);
        for_each_element (values[i], element)
            cr_assert_fail();
    }
}

Test(json, the_first_element_with_the_field_is_found) {
    scoped_json *array = json_tokener_parse("[null, {\"k\": \"a\"}, {\"k\": \"b\", \"n\": 1}, {\"k\": \"b\"}]");

    cr_expect_eq(json_number(json_find(array, "k", "b"), "n"), 1);
    cr_expect_null(json_find(array, "k", "c"));
}

Test(json, lists_and_times_are_written) {
    scoped_json *object = json_object_new_object();
    json_object *list = json_add_array(object, "list");

    json_append_text(list, "a");
    json_append_text(list, NULL);
    json_object_object_add(object, "texts", json_new_texts((char *[]){"b", "c"}, 2));
    json_set_time(object, "time", SECOND);
    cr_expect_str_eq(json_line(object),
                     "{\"list\":[\"a\"],\"texts\":[\"b\",\"c\"],\"time\":\"1970-01-01T00:00:01.000000Z\"}");
}
