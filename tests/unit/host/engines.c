#include <criterion/criterion.h>
#include <errno.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "host/common_places.h"
#include "host/engines.h"

Test(engines, the_cgroup_of_a_stopped_container_follows_from_its_settings) {
    static const struct {
        enum engine engine;
        bool systemd_by_default;
        const char *settings, *cgroup;
    } cases[] = {
        {ENGINE_PODMAN, false, "'CgroupManager':'systemd','CgroupParent':''", "/machine.slice/libpod-9f.scope"},
        {ENGINE_PODMAN, true, "'CgroupManager':'cgroupfs'", "/libpod_parent/libpod-9f"},
        {ENGINE_PODMAN, false, "'CgroupManager':'systemd','CgroupParent':'machine.slice/machine-pod.slice'",
         "/machine.slice/machine-pod.slice/libpod-9f.scope"},
        {ENGINE_DOCKER, true, "", "/system.slice/docker-9f.scope"},
        {ENGINE_DOCKER, false, "", "/docker/9f"},
        {ENGINE_DOCKER, false, "'CgroupParent':'agents'", "/agents/9f"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *answer = format("[{'Id':'9f','Name':'/web','HostConfig':{%s}}]", cases[i].settings);
        cleanup(container_release) struct container container = {0};
        const char *name;

        cr_assert_eq(container_parse(cases[i].engine, answer, cases[i].systemd_by_default, &container), 0);
        cr_expect_str_eq(container.cgroup, cases[i].cgroup);
        cr_assert_eq(engine_of(container.source, &name), cases[i].engine);
        cr_expect_str_eq(name, "web");
    }
}

Test(engines, a_container_that_shares_a_cgroup_has_none) {
    cleanup(freep) char *answer = format("[{'Id':'not-in-our-cgroup','Name':'web','State':{'Pid':%d}}]", getpid());
    cleanup(container_release) struct container container = {0};

    cr_assert_eq(container_parse(ENGINE_PODMAN, answer, false, &container), 0);
    cr_expect_null(container.cgroup);
}

Test(engines, the_time_of_the_latest_start_is_read) {
    static const struct {
        const char *text;
        uint64_t time;
    } cases[] = {{"1970-01-01T01:00:02.000000003+01:00", 2000000003}, {"0001-01-01T00:00:00Z", 0}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *answer = format("[{'Id':'9f','Name':'web','State':{'StartedAt':'%s'}}]", cases[i].text);
        cleanup(container_release) struct container container = {0};

        cr_assert_eq(container_parse(ENGINE_PODMAN, answer, false, &container), 0);
        cr_expect_eq(container.started_at, cases[i].time);
    }
}

Test(engines, what_a_stopped_container_will_share_follows_from_its_settings) {
    static const struct {
        const char *settings;
        unsigned places;
    } cases[] = {
        {"'HostConfig':{'IpcMode':'shareable'},'Mounts':[]", 0},
        {"'HostConfig':{'IpcMode':'host'}", 1U << COMMON_SHM},
        {"'Mounts':[{'Source':'/tmp','Destination':'/tmp'}]", 1U << COMMON_TMP},
        {"'Mounts':[{'Source':'/srv/own','Destination':'/tmp'},{'Source':'/tmp/a','Destination':'/tmp/a'},3]", 0},
        {"'Mounts':[{'Source':'/var','Destination':'/var'}]", 1U << COMMON_VAR_TMP},
        {"'Mounts':[{'Source':'/own','Destination':'/var/tmp'},{'Source':'/var','Destination':'/var'}]", 0},
        {"'Mounts':[{'Source':'/dev/pts','Destination':'/dev/pts'}]", 1U << COMMON_PTS},
        {"'Mounts':[{'Source':'/dev','Destination':'/dev'}]", 1U << COMMON_SHM | 1U << COMMON_PTS},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *answer = format("[{'Id':'9f','Name':'web',%s}]", cases[i].settings);
        cleanup(container_release) struct container container = {0};

        cr_assert_eq(container_parse(ENGINE_PODMAN, answer, false, &container), 0);
        cr_expect_eq(container.shared_places, cases[i].places, "%s", cases[i].settings);
    }
}

Test(engines, an_answer_that_is_no_container_is_refused) {
    static const char *const answers[] = {"", "[]", "{}", "[3]", "[{'Name':'web'}]", "[{'Id':'../x','Name':'web'}]"};
    struct container container;

    for (size_t i = 0; i < COUNT_OF(answers); i++)
        cr_expect_eq(container_parse(ENGINE_DOCKER, answers[i], false, &container), -EBADMSG, "%s", answers[i]);
}

Test(engines, no_name_passes_for_an_option_or_a_path) {
    cr_expect(engine_accepts_name(ENGINE_DOCKER, "app_web-1.a"));
    cr_expect(engine_accepts_name(ENGINE_CONTAINERD, "k8s.io/web"));
    cr_expect_not(engine_accepts_name(ENGINE_DOCKER, ""));
    cr_expect_not(engine_accepts_name(ENGINE_DOCKER, "--help"));
    cr_expect_not(engine_accepts_name(ENGINE_PODMAN, "a/b"));
    cr_expect_not(engine_accepts_name(ENGINE_CONTAINERD, "web"));
    cr_expect_not(engine_accepts_name(ENGINE_CONTAINERD, "team/-h"));
}
