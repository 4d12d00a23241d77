#include <sys/utsname.h>

#include "base/log.h"
#include "cli/command.h"
#include "control/client.h"
#include "host/cgroup.h"
#include "kernel/mode.h"
#include "node/own_files.h"
#include "top/warnings.h"

static const char *const mode_meanings[] = {
    [MODE_LSM] = "the programs run in the BPF LSM",
    [MODE_FMOD_RET] = "the BPF LSM is not active, so the programs run on the kernel's security functions.\n"
                      "That holds while its preemption mode stays none or voluntary, which the daemon watches",
};

/* The trial says nothing of the programs that are in force. */
static int check_daemon(void) {
    static const char *const faults[] = {"modeError", "checkError", "recordError", "configError", "gatewayError"};
    scoped_json *request = request_new("status");
    cleanup(call_release) struct call call = {0};

    if (client_call(request, &call) != EXIT_DONE) {
        if (own_files_are_locked())
            return log_error(EXIT_NO, "a daemon is running, but does not answer: %s", call.error);
        puts("No daemon is running.");
        return EXIT_DONE;
    }
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (json_text(call.done, faults[i])) {
            puts("The daemon is running, but:");
            node_warnings_print(stdout, call.done);
            return EXIT_NO;
        }
    }
    puts(
        "The daemon is running: its programs are attached, and its pins, lock, socket, store and record are in place.");
    return EXIT_DONE;
}

static int run_doctor(const struct invocation *) {
    cleanup(kernel_freep) struct kernel *kernel = NULL;
    const struct lack *lacks;
    struct utsname system;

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
    return check_daemon();
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Prove that this host can enforce, and check its daemon, or name the fix",
    .run = run_doctor,
};
