/* Each layout that a release has pinned is kept as text: a line for a map, and below it one for each field. */

#include <criterion/criterion.h>
#include <errno.h>

#include "agentmon/given_file.h"
#include "agentmon/quick_writes.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/layout.h"
#include "kernel/shape.h"

#include "hooks.skel.h"

static struct hooks *hooks;

static void open_hooks(void) {
    hooks = hooks__open();
    cr_assert_not_null(hooks);
}

static void close_hooks(void) {
    hooks__destroy(hooks);
}

TestSuite(layouts, .init = open_hooks, .fini = close_hooks);

static struct shape todays(const char *name) {
    const struct bpf_map *map = bpf_object__find_map_by_name(hooks->obj, name);
    struct shape shape;

    cr_assert(map && shape_of_declared(hooks->obj, map, &shape) == 0, "%s", name);
    return shape;
}

static char *fixture(int layout) {
    cleanup(freep) char *path = format("tests/unit/fixtures/pins-%d.txt", layout);
    char *text;

    return file_read(path, 1 << 20, &text, NULL) == 0 ? text : NULL;
}

static void print_form(FILE *out, const char *part, const struct form *form) {
    for (const struct field *field = form->fields; field < form->fields + form->field_count; field++)
        fprintf(out, "  %s%s %u %u %u %u\n", part, field->name, field->offset, field->size, field->count,
                field->stride);
}

static uint32_t next_number(char **rest) {
    return strtoul(strsep(rest, " "), NULL, 10);
}

/* Empty, with type 0, if that layout did not pin the map. */
static struct shape earlier_shape(int layout, const char *name) {
    cleanup(freep) char *text = fixture(layout), *heading = format("%s ", name);
    struct shape shape = {0};
    char *lines = text, *line;

    cr_assert_not_null(text, "layout %d has no fixture", layout);
    while ((line = strsep(&lines, "\n")) && !text_after(line, heading)) {
    }
    if (!line)
        return shape;
    line += strlen(heading);
    uint32_t *const numbers[] = {&shape.type, &shape.flags, &shape.capacity, &shape.key.size, &shape.value.size};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = next_number(&line);
    while ((line = strsep(&lines, "\n")) && text_after(line, "  ")) {
        struct form *form = text_after(line, "  key") ? &shape.key : &shape.value;
        struct field *field = array_append(form->fields, form->field_count);

        line += strlen(form == &shape.key ? "  key" : "  value");
        field->name = text_copy(strsep(&line, " "));
        field->offset = next_number(&line);
        field->size = next_number(&line);
        field->count = next_number(&line);
        field->stride = next_number(&line);
    }
    return shape;
}

Test(layouts, no_map_changes_unless_the_layout_is_raised) {
    cleanup(freep) char *kept = fixture(LAYOUT), *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    fputs("# MAP type flags capacity key-size value-size, and for each FIELD offset size count stride\n", out);
    for (size_t i = 0; i < COUNT_OF(pinned_maps); i++) {
        cleanup(shape_release) struct shape shape = todays(pinned_maps[i].name);

        fprintf(out, "%s %u %u %u %u %u\n", pinned_maps[i].name, shape.type, shape.flags, shape.capacity,
                shape.key.size, shape.value.size);
        print_form(out, "key", &shape.key);
        print_form(out, "value", &shape.value);
    }
    fclose(out);
    if (!kept || !text_equal(kept, text))
        fputs(text, stderr);
    cr_expect(kept && text_equal(kept, text), "raise LAYOUT, and keep the text above as its fixture");
}

Test(layouts, every_map_of_every_layout_is_shared_or_converted) {
    for (int layout = 1; layout <= LAYOUT; layout++) {
        for (size_t i = 0; i < COUNT_OF(pinned_maps); i++) {
            const char *name = pinned_maps[i].name;
            cleanup(shape_release) struct shape earlier = earlier_shape(layout, name), today = todays(name);
            cleanup(freep) uint16_t *origins = NULL;

            if (pinned_maps[i].migrated_map)
                cr_expect_leq(today.value.size, MAX_INHERITED_BYTES, "%s", name);
            if (!earlier.type || shape_fits(&earlier, &today))
                continue;
            cr_expect(!pinned_maps[i].fixed, "%s has changed since layout %d, and must not", name, layout);
            cr_expect(earlier.type == today.type && form_fits(&earlier.key, &today.key) &&
                          form_trace(&earlier.value, &today.value, &origins) == 0,
                      "%s of layout %d", name, layout);
        }
    }
}

static const struct field *field_of(const struct form *form, const char *name) {
    for (size_t i = 0; i < form->field_count; i++)
        if (text_equal(form->fields[i].name, name))
            return &form->fields[i];
    cr_assert_fail("no field %s", name);
    return NULL;
}

/* Converts a value whose every byte is one more than its offset, and compares one field with `expected`. */
static void expect_converted(int layout, const char *map, const char *name, const char *expected, size_t size) {
    cleanup(shape_release) struct shape earlier = earlier_shape(layout, map), today = todays(map);
    cleanup(freep) uint8_t *before = must(malloc(earlier.value.size)), *after = must(malloc(today.value.size));
    cleanup(freep) uint16_t *origins = NULL;

    for (uint32_t at = 0; at < earlier.value.size; at++)
        before[at] = at + 1;
    cr_assert(!shape_fits(&earlier, &today) && form_trace(&earlier.value, &today.value, &origins) == 0);
    form_convert(origins, today.value.size, before, after);
    cr_expect_arr_eq(after + field_of(&today.value, name)->offset, expected, size, "%s%s", map, name);
}

Test(layouts, a_field_moves_grows_or_starts_as_zero) {
    expect_converted(1, "settings", ".excused", "\x21\x22\x23\x24", 4);
    expect_converted(2, "sockets", ".needs", "\x0f", 1);
    expect_converted(2, "sockets", ".peer.address", "\x11\x12\x13\x14", 4);
    expect_converted(2, "sockets", ".policy_tag", "\0\0\0\0", 4);
    /* Three buckets then, and four now. */
    expect_converted(2, "traffics", ".full_at",
                     "\x09\x0a\x0b\x0c\x0d\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18"
                     "\x19\x1a\x1b\x1c\x1d\x1e\x1f\x20\0\0\0\0\0\0\0\0",
                     32);
    /* The last word of the first lookup, and the first of the second. */
    expect_converted(2, "traffics", ".lookups.at_s", "\x35\x36\x37\x38\x39\x3a\x3b\x3c", 8);
}

Test(layouts, a_field_that_would_be_cut_short_is_refused) {
    cleanup(shape_release) struct shape smaller = earlier_shape(2, "traffics"), today = todays("traffics");
    cleanup(freep) uint16_t *origins = NULL;

    cr_expect_eq(form_trace(&today.value, &smaller.value, &origins), -EPROTO);
    cr_expect_eq(form_trace(&smaller.value, &today.value, &origins), 0);
}
