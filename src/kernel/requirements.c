/* What a host must have, and what to tell the owner of one that lacks it. */

#include <bpf/btf.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "host/boot_line.h"
#include "kernel/private.h"

#define CANNOT_ENFORCE "this host cannot enforce, because "

/* Through a mount of its own, since WSL2 and many containers have none. NULL if the kernel lacks the file. */
static char *read_security_file(const char *name) {
    cleanup(closep) int context = fsopen("securityfs", FSOPEN_CLOEXEC);
    cleanup(closep) int root =
        fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0 ? -1 : fsmount(context, FSMOUNT_CLOEXEC, 0);
    cleanup(freep) char *path = format("/proc/self/fd/%d/%s", root, name);
    char *text;

    return file_read(path, 4096, &text, NULL) < 0 ? NULL : text;
}

int requirements_check_version(void) {
    struct utsname system;

    uname(&system);
    return strverscmp(system.release, "6.1") < 0
               ? log_error(-EOPNOTSUPP, CANNOT_ENFORCE "it runs Linux %s: boot 6.1 or newer", system.release)
               : 0;
}

int requirements_check(enum mode *ret_mode) {
    cleanup(freep) char *active = read_security_file("lsm"), *lockdown = read_security_file("lockdown");

    if (geteuid() != 0)
        return log_error(-EPERM, "loading BPF programs needs root; try again with sudo");
    if (access("/sys/kernel/btf/vmlinux", F_OK) < 0)
        return log_error(-EOPNOTSUPP, CANNOT_ENFORCE "its kernel has no BTF: boot a kernel built with "
                                                     "CONFIG_DEBUG_INFO_BTF=y");
    if (lockdown && strstr(lockdown, "[confidentiality]"))
        return log_error(-EOPNOTSUPP, CANNOT_ENFORCE "its kernel's lockdown keeps BPF programs from reading kernel "
                                                     "memory: boot with lockdown=integrity");
    /* Where the list cannot be read, the proof shows whether the guess was right. */
    *ret_mode = !active ? mode_of_pins() : strstr(active, "bpf") ? MODE_LSM : MODE_FMOD_RET;
    return 0;
}

static bool has_bpf_lsm_built(void) {
    struct btf *types = btf__load_vmlinux_btf();
    bool is_built = !types || btf__find_by_name_kind(types, "bpf_lsm_file_open", BTF_KIND_FUNC) > 0;

    btf__free(types);
    return is_built;
}

int requirements_advise_lsm(const char *obstacle) {
    cleanup(freep) char *active = read_security_file("lsm");
    struct utsname system;

    log_line(CANNOT_ENFORCE "the BPF LSM is not active, and %s", obstacle);
    if (!has_bpf_lsm_built())
        return log_error(-EOPNOTSUPP, "this kernel was built without the BPF LSM: boot one with CONFIG_BPF_LSM=y");
    if (!active)
        return log_error(-EOPNOTSUPP, "add bpf to the list in the kernel's lsm= argument, and reboot");

    cleanup(freep) char *argument = format("lsm=%s,bpf", active);
    log_line("these commands boot with `%s`, which keeps the LSMs that are active now:", argument);
    uname(&system);
    boot_line_advise(stderr, "", system.release, argument);
    return -EOPNOTSUPP;
}

/* An optimiser that sees the whole kernel may copy a security_* function into a caller, which no program then sees. */
static bool may_have_inlined_hooks(void) {
    cleanup(freep) char *version = NULL;

    return file_read("/proc/version", 4096, &version, NULL) < 0 || strstr(version, "clang");
}

int requirements_check_mode(struct kernel *kernel) {
    if (kernel->mode == MODE_LSM)
        return 0;
    if (may_have_inlined_hooks())
        return requirements_advise_lsm("a kernel that clang built may bypass the functions that could stand in");
    /* Agents may be running under the programs that are attached, and only a daemon can freeze them and alert. */
    const char *fault = kernel->watched_count ? NULL : mode_fault(kernel);
    cleanup(freep) char *obstacle = format("without it refusals would slip through, since %s", fault ?: "");

    return fault ? requirements_advise_lsm(obstacle) : 0;
}
