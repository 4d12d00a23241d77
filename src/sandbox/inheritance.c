#include "sandbox/inheritance.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"

int inheritance_close_descriptors(const int *kept, size_t count) {
    int r = close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);

    for (size_t i = 0; r >= 0 && i < count; i++)
        r = fcntl(kept[i], F_SETFD, 0);
    return r < 0 ? log_error(-errno, "cannot close the caller's descriptors: %m") : 0;
}

/* A kernel without keyrings gives ENOSYS. A filter that refuses the call, as containers have, binds the agent too. */
int inheritance_replace_keyring(void) {
    if (syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL) >= 0 || errno == ENOSYS || errno == EPERM)
        return 0;
    return log_error(-errno, "cannot give the agent a new keyring: %m%s",
                     errno == EDQUOT ? "; raise the sysctl kernel.keys.maxkeys" : "");
}

/*
 * open_by_handle_at would reach the files under a mount, such as the host's /tmp or a staged directory, by paths that
 * the policy allows. Root needs the capability for nothing else, since it has CAP_DAC_OVERRIDE.
 */
int inheritance_give_up_file_handles(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

    if (prctl(PR_CAPBSET_DROP, CAP_DAC_READ_SEARCH) < 0 || syscall(SYS_capget, &header, sets) < 0)
        return log_error(-errno, "cannot drop a capability: %m");
    sets[0].effective &= ~CAP_TO_MASK(CAP_DAC_READ_SEARCH);
    sets[0].permitted &= ~CAP_TO_MASK(CAP_DAC_READ_SEARCH);
    sets[0].inheritable &= ~CAP_TO_MASK(CAP_DAC_READ_SEARCH);
    return syscall(SYS_capset, &header, sets) < 0 ? log_error(-errno, "cannot drop a capability: %m") : 0;
}
