#include "policy/numbering.h"

#include <string.h>

#include "base/memory.h"

struct numbered {
    struct words words; /* first, so that the index can be searched with words alone */
    __u32 number;
    __u32 storage[];
};

struct numbered_item {
    struct numbered *numbered;
};

void words_add(struct words *words, __u32 word) {
    *array_append(words->all, words->count) = word;
}

void words_release(struct words *words) {
    free(words->all);
}

static int compare_words(const void *first, const void *second) {
    __u32 a = *(const __u32 *)first, b = *(const __u32 *)second;

    return (a > b) - (a < b);
}

void words_make_set(struct words *words) {
    size_t kept = 0;

    if (words->count > 1)
        qsort(words->all, words->count, sizeof(*words->all), compare_words);
    for (size_t i = 0; i < words->count; i++)
        if (kept == 0 || words->all[i] != words->all[kept - 1])
            words->all[kept++] = words->all[i];
    words->count = kept;
}

bool words_has(struct words set, __u32 word) {
    return bsearch(&word, set.all, set.count, sizeof(word), compare_words);
}

static int compare_lists(const void *first, const void *second) {
    const struct words *a = first, *b = second;

    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    return a->count ? memcmp(a->all, b->all, a->count * sizeof(*a->all)) : 0;
}

__u32 numbering_add(struct numbering *numbering, struct words words) {
    numbering->index.compare = compare_lists;
    const struct numbered *known = set_find(&numbering->index, &words);
    if (known)
        return known->number;

    struct numbered *copy = must(malloc(sizeof(*copy) + words.count * sizeof(*words.all)));
    *copy = (struct numbered){{copy->storage, words.count}, numbering->count};
    for (size_t i = 0; i < words.count; i++)
        copy->storage[i] = words.all[i];
    array_append(numbering->items, numbering->count)->numbered = copy;
    set_add(&numbering->index, copy);
    return copy->number;
}

struct words numbering_get(const struct numbering *numbering, __u32 number) {
    return numbering->items[number].numbered->words;
}

void numbering_release(struct numbering *numbering) {
    set_release(&numbering->index);
    for (size_t i = 0; i < numbering->count; i++)
        free(numbering->items[i].numbered);
    free(numbering->items);
}
