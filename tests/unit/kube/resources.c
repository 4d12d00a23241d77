#include <criterion/criterion.h>
#include <string.h>

#include "kube/api/resources.h"

static void expect_text(char *actual, const char *expected) {
    cr_assert_str_eq(actual, expected);
    free(actual);
}

Test(kube_resources, a_name_stays_one_segment_of_its_path) {
    expect_text(kube_path(KUBE_PODS, NULL, NULL), "/api/v1/pods");
    expect_text(kube_path(KUBE_NAMESPACES, NULL, "a"), "/api/v1/namespaces/a");
    expect_text(kube_path(KUBE_HOLDS, "a", "../b?c"), "/apis/agentmon.io/v1/namespaces/a/agentholds/..%2Fb%3Fc");
}

Test(kube_resources, long_workloads_get_distinct_holds_of_the_longest_length) {
    char workload[254] = {0};

    expect_text(kube_hold_name("policy.coder"), "workload.policy.coder");
    memset(workload, 'a', 244);
    cleanup(freep) char *fitting = kube_hold_name(workload);
    cr_assert_str_eq(fitting + strlen("workload."), workload);

    workload[244] = 'x';
    cleanup(freep) char *first = kube_hold_name(workload);
    workload[244] = 'y';
    cleanup(freep) char *second = kube_hold_name(workload);
    cr_assert(strlen(first) == 253 && strlen(second) == 253);
    cr_assert_str_neq(first, second);
}

Test(kube_resources, an_incidents_id_is_the_start_of_its_uid) {
    char id[KUBE_INCIDENT_ID_SIZE];

    kube_incident_id("0123abcd-ef45-6789-abcd-ef0123456789", id);
    cr_assert_str_eq(id, "0123abcdef");
    kube_incident_id(NULL, id);
    cr_assert_str_empty(id);
}
