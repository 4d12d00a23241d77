#include "base/memory.h"
#include "policy/support.h"
#include "record/scratch.h"

#include <fcntl.h>

static void protect(const char *text, const char *seen) {
    enforce(text, &(struct policy_place){"/work", "/home/ann", .root_fd = -1, .protection = seen});
}

#define expect_tier(path, access, tier) cr_expect_eq(path_tier(path, ACCESS_##access), TIER_##tier, "%s", path)

Test(protection, holds_under_any_wider_rule_and_only_under_run) {
    const char *wide = SPEC("practice: {write: [/, '${HOME}/.*', '${WORKDIR}/*'], programs: [/]}");

    protect(wide, "{\"homes\": [\"/home/bob\"], \"files\": [\"/work/.git/config\"]}");
    expect_tier("/home/ann/.ssh/id_ed25519", READ, NONE);
    expect_tier("/home/bob/.aws", READ, NONE);
    expect_tier("/etc/shadow-", READ, NONE);
    expect_tier("/home/ann/.bashrc", WRITE, NONE);
    expect_tier("/home/ann/.bashrc", READ, PRACTICE);
    expect_tier("/home/ann/.claude.json", WRITE, NONE);
    expect_tier("/home/ann/.cache/agentmon/copies/a", WRITE, NONE);
    expect_tier("/bin/ls", WRITE, NONE);
    expect_tier("/bin/ls", EXEC, PRACTICE);
    expect_tier("/work/.git/config", WRITE, NONE);
    expect_tier("/work/.mcp.json", WRITE, NONE);
    expect_tier("/work/new/.mcp.json", WRITE, PRACTICE);
    expect_tier("/work/new/.git/config", WRITE, PRACTICE);
    expect_tier("/work/.envrc", WRITE, PRACTICE);

    protect(wide, NULL);
    expect_tier("/home/ann/.ssh/id_ed25519", WRITE, PRACTICE);
}

Test(protection, a_rule_lifts_it_for_its_own_path_access_and_tier) {
    protect(SPEC("practice: {write: ['${HOME}'], read: ['${HOME}/.ssh/*.pub']}, "
                 "live: {read: ['${HOME}/.aws'], write: ['${HOME}/.bashrc', '${HOME}/.cargo/credentials.toml']}"),
            "{}");
    expect_tier("/home/ann/.ssh/id.pub", READ, PRACTICE);
    expect_tier("/home/ann/.ssh/id.pub", WRITE, NONE);
    expect_tier("/home/ann/.ssh/id", READ, NONE);
    expect_tier("/home/ann/.aws/config", READ, LIVE);
    expect_tier("/home/ann/.aws/config", WRITE, NONE);
    expect_tier("/home/ann/.bashrc", READ, PRACTICE);
    expect_tier("/home/ann/.bashrc", WRITE, LIVE);
    expect_tier("/home/ann/.cargo/credentials.toml", WRITE, LIVE);
    expect_tier("/home/ann/.cargo/credentials", READ, NONE);
    expect_tier("/home/ann/notes", WRITE, PRACTICE);
}

Test(protection, lifting_one_place_lifts_none_within_it) {
    protect(
        SPEC("practice: {write: [/etc, /etc/app/policy.yaml, /etc/agentmon, '${WORKDIR}', '${WORKDIR}/**/.vscode']}"),
        "{\"files\": [\"/etc/app/.git/hooks\", \"/work/a/.vscode\", \"/work/a/.idea\"], "
        "\"sealed\": [\"/etc/app/policy.yaml\"]}");
    expect_tier("/etc/app/main.conf", WRITE, PRACTICE);
    expect_tier("/etc/app/.git/hooks/update", WRITE, NONE);
    expect_tier("/etc/app/policy.yaml", WRITE, NONE);
    expect_tier("/etc/agentmon/config.yaml", WRITE, NONE);
    expect_tier("/etc/shadow", READ, NONE);
    expect_tier("/work/.vscode/tasks.json", WRITE, PRACTICE);
    expect_tier("/work/a/.vscode/tasks.json", WRITE, PRACTICE);
    expect_tier("/work/a/.idea", WRITE, NONE);
}

Test(protection, a_login_is_open_to_its_agent_or_with_its_directory) {
    protect(SPEC("practice: {write: ['${HOME}']}"), "{\"program\": \"codex\", \"homes\": [\"/home/bob\"]}");
    expect_tier("/home/ann/.codex/auth.json", WRITE, PRACTICE);
    expect_tier("/home/ann/.claude/.credentials.json", READ, NONE);
    cr_expect(path_grant("/home/bob/.codex/auth.json") & GRANT_SECRET);

    protect(SPEC("practice: {write: ['${HOME}/.claude*']}"), "{}");
    expect_tier("/home/ann/.claude/.credentials.json", WRITE, PRACTICE);
    expect_tier("/home/ann/.claude/settings.json", WRITE, NONE);
}

Test(protection, hooks_run_with_git_unless_the_agent_can_change_them) {
    const char *seen = "{\"files\": [\"/work/.git/hooks\"], \"hooks\": [\"/work/.git/hooks\"]}";

    protect(SPEC("practice: {write: [/work]}, leashed: {use: [git]}"), seen);
    expect_tier("/work/.git/hooks/update", EXEC, LEASHED);
    protect(SPEC("practice: {write: [/work]}"), seen);
    expect_tier("/work/.git/hooks/update", EXEC, NONE);
    protect(SPEC("practice: {use: [git], write: [/work/.git/hooks/update]}"), seen);
    expect_tier("/work/.git/hooks/update", EXEC, NONE);
    protect(SPEC("practice: {use: [git]}, quiet: [/work/.git/hooks]"), seen);
    expect_tier("/work/.git/hooks/update", EXEC, NONE);
}

Test(protection, follows_each_link_but_not_to_a_device, .init = scratch_enter, .fini = scratch_leave) {
    cleanup(freep) char *top = getcwd(NULL, 0), *home = format("%s/home", top);
    cleanup(closep) int root = open("/", O_PATH);

    shell("mkdir home dots keys; ln -s ../dots/first home/.bashrc; ln -s last dots/first; ln -s ../keys home/.ssh; "
          "ln -s /dev/null home/.bash_history");
    enforce(SPEC("practice: {write: [/], read: ['${HOME}/.ssh/known_hosts']}"),
            &(struct policy_place){top, home, root, .protection = "{\"files\": [\"/dev/null\"]}"});
    cleanup(freep) char *first = format("%s/dots/first", top), *last = format("%s/dots/last", top);
    cleanup(freep) char *other = format("%s/dots/other", top), *key = format("%s/keys/id", top);
    cleanup(freep) char *hosts = format("%s/keys/known_hosts", top);

    expect_tier(first, WRITE, NONE);
    expect_tier(last, WRITE, NONE);
    expect_tier(other, WRITE, PRACTICE);
    expect_tier(key, READ, NONE);
    expect_tier(hosts, READ, PRACTICE);
    expect_tier("/dev/null", WRITE, PRACTICE);
}

static void expect_in_scratch(const char *name, enum access access, enum tier tier) {
    cleanup(freep) char *top = getcwd(NULL, 0), *path = format("%s/%s", top, name);

    cr_expect_eq(path_tier(path, access), tier, "%s", name);
}

static void protect_scratch(const char *text) {
    cleanup(freep) char *top = getcwd(NULL, 0), *home = format("%s/home", top), *work = format("%s/work", top);
    cleanup(freep) char *seen = format("{\"files\": [\"%s/s/.vscode\", \"%s/s/.idea\"]}", work, work);
    cleanup(closep) int root = open("/", O_PATH);

    enforce(text, &(struct policy_place){work, home, root, .protection = seen});
}

Test(protection, follows_the_links_within_a_place, .init = scratch_enter, .fini = scratch_leave) {
    shell("mkdir -p home/.local/bin home/.aws/sso home/dots work/.vscode; ln -s ../../../work/tool home/.local/bin; "
          "ln -s ../tasks.json work/.vscode; ln -s ../../dots/aws home/.aws/sso/token; ln -s /usr/bin/env home/.aws");
    protect_scratch(SPEC("practice: {write: [/]}"));
    expect_in_scratch("work/tool", ACCESS_WRITE, TIER_NONE);
    expect_in_scratch("work/tasks.json", ACCESS_WRITE, TIER_NONE);
    expect_in_scratch("work/other", ACCESS_WRITE, TIER_PRACTICE);
    expect_in_scratch("home/dots/aws", ACCESS_READ, TIER_NONE);
    expect_tier("/usr/bin/env", READ, PRACTICE);

    protect_scratch(SPEC("practice: {write: [/, '${WORKDIR}/.vscode', '${WORKDIR}/tool'], read: ['${HOME}/.aws']}"));
    expect_in_scratch("work/tool", ACCESS_WRITE, TIER_PRACTICE);
    expect_in_scratch("work/tasks.json", ACCESS_WRITE, TIER_PRACTICE);
    expect_in_scratch("home/dots/aws", ACCESS_READ, TIER_PRACTICE);
    expect_in_scratch("home/dots/aws", ACCESS_WRITE, TIER_NONE);
}

Test(protection, a_link_to_where_the_agent_works_changes_nothing_there, .init = scratch_enter, .fini = scratch_leave) {
    shell("mkdir -p home/out work/s; ln -s .. work/s/.vscode; ln -s ../../home work/s/.idea");
    protect_scratch(SPEC("practice: {write: ['${WORKDIR}', '${HOME}/out']}, live: {write: ['${WORKDIR}/.zed/a']}"));
    expect_in_scratch("work/notes", ACCESS_WRITE, TIER_PRACTICE);
    expect_in_scratch("home/out/notes", ACCESS_WRITE, TIER_PRACTICE);
    expect_in_scratch("work/.zed/b", ACCESS_WRITE, TIER_NONE);
    expect_in_scratch("work/s/.vscode", ACCESS_WRITE, TIER_NONE);
}
