#pragma once

/*
 * What a map's entries look like, as its BTF says. The kernel keeps that with each map, so the layout of any earlier
 * release can be read there, and converted to today's field by field, by name.
 */

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"

DEFINE_CLEANUP(struct btf *, btf__free)

/* A number, or an array of numbers. In an array of structs it repeats `count` times, `stride` bytes apart. */
struct field {
    char *name; /* such as `.names.rule` */
    uint32_t offset, size, count, stride;
};

/* A key or a value. Fields called `spare` or `unused` are left out: they are always zero. */
struct form {
    uint32_t size;
    struct field *fields;
    size_t field_count;
};

struct shape {
    uint32_t type, flags, capacity;
    struct form key, value;
};

int shape_of_loaded(int map_fd, struct shape *ret);
int shape_of_declared(const struct bpf_object *object, const struct bpf_map *map, struct shape *ret);
void shape_release(struct shape *shape);

/* Whether today's programs can use the earlier map as it is. */
bool shape_fits(const struct shape *earlier, const struct shape *today);
bool form_fits(const struct form *earlier, const struct form *today);

/*
 * For each byte of today's form, its offset in the earlier one, or NO_ORIGIN. A field may move, grow, come or go; one
 * that has shrunk would be cut short, and returns -EPROTO.
 */
int form_trace(const struct form *earlier, const struct form *today, uint16_t **ret_origins);
void form_convert(const uint16_t *origins, size_t size, const uint8_t *earlier, uint8_t *ret);
