#include "policy/host.h"
#include "policy/support.h"

static void enforce_host(const struct host_facts *facts) {
    struct ruleset ruleset;

    host_compile(facts, &ruleset);
    enforce_ruleset(ruleset);
}

Test(policy_host, addresses_are_marked_by_role) {
    struct endpoint resolvers[] = {endpoint_of("10.0.0.1"), endpoint_of("fd00::53")};
    struct endpoint node = endpoint_of("10.0.0.1");

    enforce_host(&(struct host_facts){
        .resolvers = resolvers, .resolver_count = 2, .node_addresses = &node, .node_address_count = 1});
    cr_expect_eq(endpoint_grant("10.0.0.1", 53, PROTOCOL_TCP), HOST_RESOLVER | HOST_NODE);
    cr_expect_eq(endpoint_grant("10.0.0.1", 0, PROTOCOL_TCP), HOST_NODE);
    cr_expect_eq(endpoint_grant("10.0.0.1", 65535, PROTOCOL_TCP), HOST_NODE);
    cr_expect_eq(endpoint_grant("fd00::53", 53, PROTOCOL_TCP), HOST_RESOLVER);
    cr_expect_eq(endpoint_grant("fd00::53", 52, PROTOCOL_TCP), 0);
    cr_expect_eq(endpoint_grant("10.0.0.2", 53, PROTOCOL_TCP), 0);
}

Test(policy_host, only_the_clusters_resolvers_and_a_node_local_cache_have_the_zone) {
    struct endpoint all[] = {endpoint_of("192.0.2.53"), endpoint_of("127.0.0.1"), endpoint_of("169.254.20.10"),
                             endpoint_of("10.96.0.10")};

    enforce_host(&(struct host_facts){.resolvers = all,
                                      .resolver_count = 4,
                                      .node_addresses = all + 1,
                                      .node_address_count = 2,
                                      .cluster_resolvers = all + 3,
                                      .cluster_resolver_count = 1});
    cr_expect_eq(endpoint_grant("192.0.2.53", 53, PROTOCOL_TCP), HOST_RESOLVER | HOST_UPSTREAM_RESOLVER);
    cr_expect_eq(endpoint_grant("127.0.0.1", 53, PROTOCOL_TCP), HOST_RESOLVER | HOST_UPSTREAM_RESOLVER | HOST_NODE);
    cr_expect_eq(endpoint_grant("169.254.20.10", 53, PROTOCOL_TCP), HOST_RESOLVER | HOST_NODE);
    cr_expect_eq(endpoint_grant("10.96.0.10", 53, PROTOCOL_TCP), HOST_RESOLVER);
}

Test(policy_host, search_suffixes_give_stems) {
    char *search[] = {"Corp.Example.", ".", "", "bad..name", "team.svc.cluster.local"};

    enforce_host(&(struct host_facts){.search = search, .search_count = COUNT_OF(search)});
    cr_expect_eq(name_match("a.io.corp.example").stems, strlen("a.io"));
    cr_expect_eq(name_match("a.io.corp.example").passed & HOST_LOCAL_ZONE, 0);
    cr_expect_eq(name_match("corp.example").rule, 0);
    cr_expect_eq(name_match("a.bad..name").stems, 0);
    cr_expect_eq(name_match("a.io.team.svc.cluster.local").stems,
                 strlen("a.io.team.svc") << 16 | strlen("a.io.team") << 8 | strlen("a.io"));
}

Test(policy_host, some_zones_are_always_known) {
    enforce_host(&(struct host_facts){0});
    cr_expect(name_match("db.cluster.local").passed & HOST_LOCAL_ZONE);
    for (const char *const *name =
             (const char *const[]){"1.10.in-addr.arpa", "f.ip6.arpa", "ipv4only.arpa", "localhost", NULL};
         *name; name++)
        cr_expect_eq(name_match(*name).passed, HOST_QUIET_ZONE, "%s", *name);
    cr_expect_eq(name_match("home.arpa").passed | name_match("printer.local").passed, 0);
}

Test(policy_host, another_cluster_domain_is_the_only_local_zone) {
    enforce_host(&(struct host_facts){.cluster_domain = "k8s.test"});
    cr_expect(name_match("db.team.svc.k8s.test").passed & HOST_LOCAL_ZONE);
    cr_expect_eq(name_match("db.team.svc.k8s.test").stems & 0xff, strlen("db.team"));
    cr_expect_not(name_match("db.team.svc.cluster.local").passed & HOST_LOCAL_ZONE);
}
