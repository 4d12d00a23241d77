#include "kernel/shape.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "agentmon/inheritance.h"
#include "base/memory.h"
#include "base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a number grows by zeros at its end");

static const struct btf_type *resolve(const struct btf *types, uint32_t id) {
    return btf__type_by_id(types, btf__resolve_type(types, id));
}

/* `place` says where a thing of this type lies, and how it repeats. */
static int add_fields(struct form *form, const struct btf *types, uint32_t id,
                      struct field place) { // NOLINT(*recursion)
    const struct btf_type *type = resolve(types, id), *element = type;
    uint32_t count = 1;

    for (; element && btf_is_array(element); element = resolve(types, btf_array(element)->type))
        count *= btf_array(element)->nelems;
    if (!element)
        return -EPROTO;
    /* An array within an array of structs is taken whole. */
    if (!btf_is_composite(element) || (count > 1 && place.count > 1)) {
        place.name = text_copy(place.name);
        place.size = btf__resolve_size(types, id);
        *array_append(form->fields, form->field_count) = place;
        return 0;
    }
    if (count > 1) {
        place.count = count;
        place.stride = element->size;
    }
    for (int i = 0; i < btf_vlen(element); i++) {
        const struct btf_member *member = &btf_members(element)[i];
        const char *name = btf__name_by_offset(types, member->name_off);
        cleanup(freep) char *path = format("%s%s%s", place.name, *name ? "." : "", name);
        struct field inner = place;

        if (strstr(name, "spare") || text_equal(name, "unused"))
            continue;
        inner.name = path;
        inner.offset += btf_member_bit_offset(element, i) / 8;
        int r = btf_member_bitfield_size(element, i) ? -EPROTO : add_fields(form, types, member->type, inner);
        if (r < 0)
            return r;
    }
    return 0;
}

/* What has no type is one field, with no name. */
static int describe(struct form *form, const struct btf *types, uint32_t id) {
    if (id)
        return add_fields(form, types, id, (struct field){.name = "", .count = 1});
    if (form->size)
        *array_append(form->fields, form->field_count) =
            (struct field){.name = text_copy(""), .size = form->size, .count = 1};
    return 0;
}

static int describe_both(struct shape shape, const struct btf *types, uint32_t key, uint32_t value, struct shape *ret) {
    int r = describe(&shape.key, types, key);

    if (r >= 0)
        r = describe(&shape.value, types, value);
    if (r < 0)
        shape_release(&shape);
    else
        *ret = shape;
    return r;
}

int shape_of_loaded(int map_fd, struct shape *ret) {
    struct bpf_map_info info = {0};

    if (bpf_obj_get_info_by_fd(map_fd, &info, &(uint32_t){sizeof(info)}) < 0)
        return -errno;
    cleanup(btf__freep) struct btf *types = info.btf_id ? btf__load_from_kernel_by_id(info.btf_id) : NULL;
    if (info.btf_id && !types)
        return -errno;
    struct shape shape = {
        info.type, info.map_flags, info.max_entries, {.size = info.key_size}, {.size = info.value_size}};
    return describe_both(shape, types, info.btf_key_type_id, info.btf_value_type_id, ret);
}

int shape_of_declared(const struct bpf_object *object, const struct bpf_map *map, struct shape *ret) {
    struct shape shape = {bpf_map__type(map),
                          bpf_map__map_flags(map),
                          bpf_map__max_entries(map),
                          {.size = bpf_map__key_size(map)},
                          {.size = bpf_map__value_size(map)}};

    return describe_both(shape, bpf_object__btf(object), bpf_map__btf_key_type_id(map), bpf_map__btf_value_type_id(map),
                         ret);
}

static void form_release(struct form *form) {
    for (size_t i = 0; i < form->field_count; i++)
        free(form->fields[i].name);
    free(form->fields);
}

void shape_release(struct shape *shape) {
    form_release(&shape->key);
    form_release(&shape->value);
    *shape = (struct shape){0};
}

static const struct field *find_field(const struct form *form, const char *name) {
    for (size_t i = 0; i < form->field_count; i++)
        if (text_equal(form->fields[i].name, name))
            return &form->fields[i];
    return NULL;
}

bool form_fits(const struct form *earlier, const struct form *today) {
    for (size_t i = 0; i < earlier->field_count; i++) {
        const struct field *from = &earlier->fields[i], *to = find_field(today, from->name);

        if (!to || to->offset != from->offset || to->size != from->size || to->count != from->count ||
            to->stride != from->stride)
            return false;
    }
    return earlier->size == today->size;
}

bool shape_fits(const struct shape *earlier, const struct shape *today) {
    /* Everything asks the ring itself for its size. */
    bool same_capacity = earlier->capacity == today->capacity || today->type == BPF_MAP_TYPE_RINGBUF;

    return earlier->type == today->type && earlier->flags == today->flags && same_capacity &&
           form_fits(&earlier->key, &today->key) && form_fits(&earlier->value, &today->value);
}

int form_trace(const struct form *earlier, const struct form *today, uint16_t **ret_origins) {
    cleanup(freep) uint16_t *origins = must(calloc(today->size + 1, sizeof(*origins)));

    if (earlier->size >= NO_ORIGIN)
        return -EPROTO;
    for (uint32_t at = 0; at < today->size; at++)
        origins[at] = NO_ORIGIN;
    for (size_t i = 0; i < earlier->field_count; i++) {
        const struct field *from = &earlier->fields[i], *to = find_field(today, from->name);

        if (to && (to->size < from->size || to->count < from->count))
            return -EPROTO;
        for (uint32_t repeat = 0; to && repeat < from->count; repeat++)
            for (uint32_t byte = 0; byte < from->size; byte++)
                origins[to->offset + repeat * to->stride + byte] = from->offset + repeat * from->stride + byte;
    }
    *ret_origins = take_ptr(origins);
    return 0;
}

void form_convert(const uint16_t *origins, size_t size, const uint8_t *earlier, uint8_t *ret) {
    for (size_t at = 0; at < size; at++)
        ret[at] = origins[at] == NO_ORIGIN ? 0 : earlier[origins[at]];
}
