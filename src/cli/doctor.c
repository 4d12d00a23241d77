#include <sys/utsname.h>

#include "cli/command.h"
#include "control/protocol.h"
#include "host/cgroup.h"
#include "kernel/mode.h"

static const char *const mode_meanings[] = {
    [MODE_LSM] = "the programs run in the BPF LSM",
    [MODE_FMOD_RET] = "the BPF LSM is not active, so the programs run on the kernel's security functions.\n"
                      "That holds while its preemption mode stays none or voluntary, which the daemon watches",
};

static int run_doctor(const struct invocation *invocation) {
    cleanup(kernel_freep) struct kernel *kernel = NULL;
    const struct lack *lacks;
    struct utsname system;

    (void)invocation;
    if (!cgroup_root() || kernel_load(KERNEL_TRIAL, VERIFIER_LOG, &kernel) < 0 ||
        kernel_attach(kernel, cgroup_root()) < 0)
        return EXIT_NO;
    uname(&system);
    printf("This host can enforce: Linux %s refused a trial agent's file and connection.\n", system.release);
    printf("Mode: %s; %s.\n", mode_name(kernel_mode(kernel)), mode_meanings[kernel_mode(kernel)]);

    size_t count = kernel_lacks(kernel, &lacks);
    if (count == 0)
        puts("This kernel lacks nothing that agentmon uses.");
    for (size_t i = 0; i < count; i++)
        printf("This kernel lacks %s.\n", lacks[i].text);
    return EXIT_DONE;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Prove that this host can enforce, or name the fix",
    .run = run_doctor,
};
