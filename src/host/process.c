#include "host/process.h"

#include <pwd.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

#define STAT_PARENT 4
#define STAT_START_TIME 22

static char *process_file(pid_t pid, const char *name) {
    cleanup(freep) char *path = format("/proc/%d/%s", pid, name);
    char *text;

    return file_read(path, 4096, &text, NULL) < 0 ? NULL : text;
}

char *process_person(pid_t pid, uid_t uid) {
    cleanup(freep) char *login = process_file(pid, "loginuid");
    uid_t login_uid = login ? strtoul(login, NULL, 10) : (uid_t)-1;

    if (login_uid != (uid_t)-1)
        uid = login_uid;
    const struct passwd *user = getpwuid(uid);
    return user ? text_copy(user->pw_name) : format("uid %u", uid);
}

/* A number in /proc/PID/stat, by its place in proc(5), or -1. The second is the name, which may hold spaces. */
static long long stat_number(pid_t pid, int place) {
    cleanup(freep) char *stat = process_file(pid, "stat");
    const char *before = stat ? strrchr(stat, ')') : NULL;

    for (int passed = 2; before && passed < place; passed++)
        before = strchr(before + 1, ' ');
    return before ? strtoll(before, NULL, 10) : -1;
}

pid_t process_parent(pid_t pid) {
    return (pid_t)stat_number(pid, STAT_PARENT);
}

uint64_t process_started_at(pid_t pid) {
    long long ticks = stat_number(pid, STAT_START_TIME);

    return ticks < 0 ? 0 : ticks * (SECOND / sysconf(_SC_CLK_TCK));
}
