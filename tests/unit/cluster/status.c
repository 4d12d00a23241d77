/* A script stands in for kubectl. */

#include <criterion/criterion.h>
#include <fcntl.h>

#include "cluster/remote.h"

static const char script[] =
    "#!/bin/sh\n"
    "case $2 in\n"
    "agents.*) echo '{\"items\":[{\"kind\":\"Agent\",\"metadata\":{\"namespace\":\"team\",\"name\":\"coder\"},"
    "\"status\":{\"workload\":\"web\",\"tier\":\"leashed\"}}]}' ;;\n"
    "*) echo 'Error from server (Forbidden): no' >&2; exit 1 ;;\n"
    "esac\n";

static char directory[] = "/tmp/agentmon-kubectl-XXXXXX", program[sizeof(directory) + sizeof("/kubectl")];

static void set_up(void) {
    cr_assert(mkdtemp(directory));
    snprintf(program, sizeof(program), "%s/kubectl", directory);

    cleanup(closep) int fd = open(program, O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
    cr_assert(dprintf(fd, "%s", script) > 0);
    setenv("PATH", directory, true);
}

static void tear_down(void) {
    unlink(program);
    rmdir(directory);
}

TestSuite(cluster_status, .init = set_up, .fini = tear_down);

Test(cluster_status, what_only_a_node_knows_is_there_as_null) {
    static const char *const keys[] = {"cgroup", "source", "gateway", "files", "unrecorded"};
    scoped_json *request = request_new("status");
    cleanup(call_release) struct call call = {0};

    cr_assert_eq(remote_call(&(struct kubectl){.home = "agentmon"}, request, &call), EXIT_DONE, "%s", call.error);
    cr_assert_eq(json_object_array_length(call.items), 1);

    json_object *agent = json_object_array_get_idx(call.items, 0), *value;
    cr_expect_str_eq(json_text(agent, "tier"), "leashed");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        cr_expect(json_object_object_get_ex(agent, keys[i], &value) && !value, "%s", keys[i]);
}
