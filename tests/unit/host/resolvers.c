#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "host/former_resolvers.h"

static size_t count_after(struct former_resolvers *former, const char *text, uint64_t now) {
    cleanup(network_facts_release) struct network_facts facts = {0};

    network_facts_add_resolv_conf(&facts, text, NULL);
    former_resolvers_add(former, &facts, now, 10);
    return facts.resolver_count + facts.search_count;
}

Test(resolvers, a_replaced_one_stays_for_the_grace_from_its_end) {
    cleanup(former_resolvers_release) struct former_resolvers former = {0};

    cr_expect_eq(count_after(&former, "nameserver 192.0.2.1\nsearch a.test", 0), 2);
    cr_expect_eq(count_after(&former, "nameserver 192.0.2.2", 100), 3);
    cr_expect_eq(count_after(&former, "nameserver 192.0.2.2", 109), 3);
    cr_expect(!former_resolvers_are_due(&former, 109, 10) && former_resolvers_are_due(&former, 110, 10));
    cr_expect_eq(count_after(&former, "nameserver 192.0.2.2", 110), 1);
    for (int i = 0; i < 3 * MAX_FORMER_SETTINGS; i++)
        cr_expect_eq(count_after(&former, i % 2 ? "nameserver 192.0.2.2" : "nameserver 192.0.2.3", 200), 2);
}

Test(resolvers, a_podman_network_has_one_only_with_dns) {
    static const struct {
        const char *text;
        size_t count;
    } cases[] = {
        {"{'dns_enabled':true,'subnets':[{'gateway':'10.89.0.1'},{'gateway':'fd00::1'}]}\r\n", 2},
        {"{'dns_enabled':false,'subnets':[{'gateway':'10.89.0.1'}]}", 0},
        {"{'plugins':[{'type':'bridge','ipam':{'ranges':[[{'gateway':'10.89.0.1'}]]}},{'type':'dnsname'}]}", 1},
        {"{'plugins':[{'type':'bridge','ipam':{'ranges':[[{'gateway':'10.89.0.1'}]]}}]}", 0},
        {"{'dns_enabled':true,'subnets':[3,null", 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(network_facts_release) struct network_facts facts = {0};
        cleanup(freep) char *text = text_copy(cases[i].text);

        for (char *quote = text; (quote = strchr(quote, '\''));)
            *quote = '"';
        network_facts_add_podman(&facts, text, strlen(text));
        cr_expect_eq(facts.resolver_count, cases[i].count, "%s", cases[i].text);
        cr_expect_eq(facts.search_count, cases[i].count > 0);
    }
}
