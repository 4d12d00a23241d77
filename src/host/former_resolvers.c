#include "host/former_resolvers.h"

#include <string.h>

#include "base/cleanup.h"

static void merge(struct network_facts *into, const struct network_facts *from) {
    for (size_t i = 0; i < from->resolver_count; i++)
        network_facts_add_resolver(into, from->resolvers[i]);
    for (size_t i = 0; i < from->search_count; i++)
        network_facts_add_suffix(into, from->search[i]);
}

static bool lacks_any(const struct network_facts *facts, const struct network_facts *earlier) {
    cleanup(network_facts_release) struct network_facts both = {0};

    merge(&both, facts);
    merge(&both, earlier);
    return both.resolver_count > facts->resolver_count || both.search_count > facts->search_count;
}

static void forget_oldest(struct former_resolvers *former) {
    network_facts_release(&former->earlier[0].facts);
    memmove(former->earlier, former->earlier + 1, --former->count * sizeof(*former->earlier));
}

bool former_resolvers_are_due(const struct former_resolvers *former, uint64_t now, uint64_t grace) {
    return former->count > 0 && former->earlier[0].replaced_at + grace <= now;
}

void former_resolvers_add(struct former_resolvers *former, struct network_facts *facts, uint64_t now, uint64_t grace) {
    if (lacks_any(facts, &former->present)) {
        if (former->count == MAX_FORMER_SETTINGS)
            forget_oldest(former);
        former->earlier[former->count].facts = take_value(former->present, (struct network_facts){0});
        former->earlier[former->count++].replaced_at = now;
    }
    network_facts_release(&former->present);
    merge(&former->present, facts);
    while (former_resolvers_are_due(former, now, grace))
        forget_oldest(former);
    for (size_t i = 0; i < former->count; i++)
        merge(facts, &former->earlier[i].facts);
}

void former_resolvers_release(struct former_resolvers *former) {
    while (former->count)
        forget_oldest(former);
    network_facts_release(&former->present);
}
