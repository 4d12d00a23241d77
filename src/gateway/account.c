#include "gateway/account.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NOBODY 65534 /* for an image that has no accounts */

int account_enter(void) {
    if (geteuid() != 0)
        return prctl(PR_SET_DUMPABLE, 0) < 0 ? -errno : 0;

    const struct passwd *user = getpwnam(GATEWAY_USER) ?: getpwnam("nobody");
    uid_t uid = user ? user->pw_uid : NOBODY;
    gid_t gid = user ? user->pw_gid : NOBODY;

    /* A new effective id sets the flag by fs.suid_dumpable. Until it is cleared, root's saved id keeps tracers off. */
    if (setgroups(0, NULL) < 0 || setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, 0) < 0 ||
        prctl(PR_SET_DUMPABLE, 0) < 0 || setresuid(uid, uid, uid) < 0)
        return -errno;
    return 0;
}
