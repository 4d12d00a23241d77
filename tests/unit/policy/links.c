#include <fcntl.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/memory.h"
#include "policy/check.h"
#include "policy/support.h"

static char root[] = "/tmp/agentmon-links-XXXXXX";
static struct policy_place place = {.workdir = "/work"};

static void make_root(void) {
    place.root_fd = open(must(mkdtemp(root)), O_PATH | O_CLOEXEC);
    cr_assert_geq(place.root_fd, 0);
}

static void remove_root(void) {
    directory_remove(root);
}

TestSuite(policy_links, .init = make_root, .fini = remove_root);

static void make_parents(const char *path) {
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        cleanup(freep) char *parent = must(strndup(path + 1, slash - path - 1));
        mkdirat(place.root_fd, parent, 0700);
    }
}

static void make_link(const char *path, const char *target) {
    make_parents(path);
    cr_assert_eq(symlinkat(target, place.root_fd, path + 1), 0);
}

Test(policy_links, socket_rules_follow_links_that_the_agent_cannot_write) {
    make_link("/dev/log", "/run/journal/log");
    make_link("/work/db.sock", "/run/docker.sock");
    enforce(SPEC("live: {write: /work, destinations: ['unix:/dev/log', 'unix:/work/db.sock']}"), &place);
    cr_expect_eq(path_tier("/run/journal/log", ACCESS_CONNECT), TIER_LIVE);
    cr_expect_eq(path_tier("/run/docker.sock", ACCESS_CONNECT), TIER_NONE);
}

Test(policy_links, rules_also_cover_where_their_links_lead) {
    make_link("/bin", "usr/bin");
    make_link("/usr/bin/python3", "python3.11");
    make_link("/etc/resolv.conf", "../../../run/stub");
    make_link("/app", "/srv/v2");
    enforce(SPEC("live: {programs: /bin/python3, read: [/etc/resolv.conf, /app/new/log*]}"), &place);
    cr_expect_eq(path_tier("/usr/bin/python3.11", ACCESS_EXEC), TIER_LIVE);
    cr_expect_eq(path_tier("/bin/python3", ACCESS_EXEC), TIER_LIVE);
    cr_expect_eq(path_tier("/run/stub", ACCESS_READ), TIER_LIVE);
    cr_expect_eq(path_tier("/srv/v2/new/log.1", ACCESS_READ), TIER_LIVE);
    cr_expect_eq(path_tier("/srv/v2/new", ACCESS_READ), TIER_NONE);
}

Test(policy_links, a_work_directory_below_a_link_is_writable) {
    make_link("/home", "var/home");
    place.workdir = "/home/ann/project";
    enforce(SPEC("live: {write: '${WORKDIR}'}"), &place);
    cr_expect_eq(path_tier("/var/home/ann/project/a", ACCESS_WRITE), TIER_LIVE);
}

Test(policy_links, allows_ignore_links_that_the_agent_could_plant) {
    const char *text = SPEC("practice: {read: [/data/w/in, /outside], programs: /data/w/bin/a}, quiet: /data/w/in,"
                            "live: {write: [/alias/w, /alias/cache, /lock*, /lock.d/a]}");

    make_link("/alias", "/data");
    make_link("/data/w/in", "/secret");
    make_link("/data/w/bin", "/secret");
    make_link("/data/cache", "/secret");
    make_link("/lock.d", "/secret");
    make_link("/outside", "/alias/w/in");
    enforce(text, &place);
    cr_expect_eq(path_grant("/secret/a"), 0);
    cr_expect_eq(path_tier("/data/cache", ACCESS_WRITE), TIER_LIVE);

    enforce(SPEC("practice: {read: /outside}"), &place);
    cr_expect_eq(path_tier("/secret/a", ACCESS_READ), TIER_PRACTICE);
}

Test(policy_links, refusals_cover_both_ends_of_any_link) {
    make_link("/work", "/data/w");
    make_link("/data/w/.env", "../keys/env");
    make_link("/data/w/decoy", "/srv/decoy");
    enforce(SPEC("live: {write: /data}, never: '${WORKDIR}/.env', tripwires: /work/decoy"), &place);
    cr_expect(path_grant("/data/w/.env") & GRANT_NEVER);
    cr_expect(path_grant("/data/keys/env") & GRANT_NEVER);
    cr_expect(path_grant("/data/keys") & GRANT_SHELTERS);
    cr_expect(path_grant("/srv/decoy") & GRANT_TRIPWIRE);
}

Test(policy_links, loops_and_links_about_the_caller_are_not_followed) {
    make_link("/loop", "loop");
    make_link("/proc/self", "4711");
    make_link("/etc/mtab", "/proc/self/mounts");
    make_link("/dev/stdin", "/secret");
    make_link("/dev/fd", "/secret");
    enforce(SPEC("live: {read: [/loop, /etc/mtab, /dev/stdin, /dev/fd/0]}"), &place);
    cr_expect_eq(path_tier("/loop", ACCESS_READ), TIER_LIVE);
    cr_expect_eq(path_tier("/proc/self/mounts", ACCESS_READ), TIER_LIVE);
    cr_expect_eq(path_grant("/proc/4711/mounts") | path_grant("/secret/0"), 0);
}

Test(policy_links, busybox_applets_give_a_warning) {
    cleanup(policy_freep) struct policy *policy = parsed(SPEC("live: {programs: [/bin/git,\n/bin/sh,\n/bin/ls]}"));

    make_link("/bin/sh", "busybox");
    cr_assert_eq(mknodat(place.root_fd, "bin/git", S_IFREG | 0700, 0), 0);
    cr_assert_eq(mknodat(place.root_fd, "bin/busybox", S_IFREG | 0700, 0), 0);
    cr_assert_eq(linkat(place.root_fd, "bin/busybox", place.root_fd, "bin/ls", 0), 0);
    policy_check_place(policy, &place);
    cr_assert_eq(policy->warning_count, 2);
    cr_expect_eq(policy->warnings[0].line, 2);
    cr_expect_eq(policy->warnings[1].line, 3);
}

static void enforce_in_pod(const char *text, const int *roots, size_t root_count) {
    cleanup(policy_freep) struct policy *policy = parsed(text);
    struct ruleset ruleset;
    struct problem problem;

    cr_assert_eq(
        policy_compile_pod(policy, &(struct pod_place){"team", "k8s.test", roots, root_count}, &ruleset, &problem), 0);
    enforce_ruleset(ruleset);
}

Test(policy_links, a_pods_rules_follow_the_links_of_each_of_its_images) {
    make_link("/one/app", "/srv/first");
    make_link("/two/app", "opt/second");
    cleanup(closep) int one = openat(place.root_fd, "one", O_PATH), two = openat(place.root_fd, "two", O_PATH);

    enforce_in_pod(SPEC("practice: {read: /app}"), (int[]){one, two}, 2);
    cr_expect_eq(path_tier("/srv/first/a", ACCESS_READ), TIER_PRACTICE);
    cr_expect_eq(path_tier("/opt/second/a", ACCESS_READ), TIER_PRACTICE);
    cr_expect_eq(path_tier("/opt/other", ACCESS_READ), TIER_NONE);
}

Test(policy_links, in_a_pod_a_bare_name_is_a_service_of_its_own_namespace) {
    enforce_in_pod(SPEC("leashed: {destinations: ['db:5432']}, live: {destinations: ['db.org:1']}"), NULL, 0);
    cr_expect_eq(name_port_grant("db.team.svc.k8s.test", 5432, PROTOCOL_TCP), GRANT(ACCESS_CONNECT, TIER_LEASHED));
    cr_expect_eq(name_port_grant("db.team.svc.k8s.test", 1, PROTOCOL_TCP), 0);
    cr_expect_eq(name_match("db.other.svc.k8s.test").rule, 0);
    cr_expect_eq(name_match("db.org.team.svc.k8s.test").rule, 0);
}

Test(policy_links, a_volumes_stamped_directory_is_no_part_of_a_path) {
    make_link("/secret/key", "..data/key");
    make_link("/secret/..data", "..2026_03_01_09_30_00.123");
    make_link("/etc/key", "/secret/key");
    make_parents("/secret/..2026_03_01_09_30_00.123/key");
    enforce(SPEC("practice: {read: /secret/token}, never: /etc/key"), &place);
    cr_expect_eq(path_tier("/secret/..2026_03_02_00_00_00.4567890123/token", ACCESS_READ), TIER_PRACTICE);
    cr_expect_eq(path_grant("/secret/..2026_03_02_00_00_00.4567890123/key"), GRANT_NEVER);
    cr_expect_eq(path_grant("/secret/..2026_03_02_00_00_00.4567890123/other"), 0);
    cr_expect_eq(path_grant("/secret/..2026-03-02-00-00-00.4567890123/token"), 0);
}
