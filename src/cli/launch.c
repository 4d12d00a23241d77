#include "cli/launch.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <grp.h>
#include <pwd.h>
#include <sys/socket.h>

#include "base/log.h"
#include "sandbox/inheritance.h"
#include "sandbox/temporary.h"

/* Everything else stays outside, since that is where people keep their tokens. */
static const char *const passed_variables[] = {"PATH=*", "TERM=*", "LANG=*",       "LANGUAGE=*",
                                               "LC_*",   "TZ=*",   "TRACEPARENT=*"};

static int choose_user(const char *wanted, struct launch *launch) {
    char *end;
    unsigned long number = strtoul(wanted, &end, 10);
    bool is_number = *wanted && !*end && number < (uid_t)-1;
    const struct passwd *account = is_number ? getpwuid(number) : getpwnam(wanted);

    if (!account && !is_number)
        return log_error(-ENOENT, "there is no user '%s'", wanted);
    launch->uid = account ? account->pw_uid : number;
    launch->gid = account ? account->pw_gid : number;
    launch->user = account ? text_copy(account->pw_name) : NULL;
    launch->home = account ? text_copy(account->pw_dir) : NULL;
    return 0;
}

/* An option's value lies in the process's own arguments, which any user can read. */
void launch_hide_values(const struct invocation *invocation, struct launch *launch) {
    for (struct given_option *option = invocation->options; option < invocation->options + invocation->option_count;
         option++) {
        char *equals = text_equal(option->name, "env") ? strchr(option->value, '=') : NULL;

        if (equals) {
            option->value = *array_append(launch->settings, launch->setting_count) = text_copy(option->value);
            memset(equals + 1, '*', strlen(equals + 1));
        }
    }
}

json_object *launch_given_variables(const struct invocation *invocation) {
    json_object *variables = must(json_object_new_object());

    for (size_t i = 0; i < invocation->option_count; i++) {
        const struct given_option *option = &invocation->options[i];
        const char *end = strchrnul(option->value, '=');
        cleanup(freep) char *name = must(strndup(option->value, end - option->value));
        const char *value = *end ? end + 1 : getenv(name);

        if (text_equal(option->name, "env") && value)
            json_set_text(variables, name, value);
    }
    return variables;
}

/* This program's own descriptors all close on exec, so one that does not is the caller's. */
static int keep_descriptor(const char *text, struct launch *launch) {
    char *end;
    unsigned long fd = strtoul(text, &end, 10);

    if (!*text || *end || fd > INT_MAX)
        return log_error(-EINVAL, "--keep-fd takes a descriptor's number, not '%s'", text);
    if (fcntl((int)fd, F_GETFD) != 0)
        return log_error(-EBADF, "--keep-fd %lu: that descriptor is not open; sudo closes all above 2", fd);
    *array_append(launch->kept, launch->kept_count) = (int)fd;
    return 0;
}

int launch_prepare(const struct invocation *invocation, struct launch *launch) {
    const char *wanted = option_value(invocation, "user") ?: getuid() == 0 ? getenv("SUDO_UID") : NULL;
    const char *own_home = getenv("HOME");
    cleanup(freep) char *caller = format("%u", getuid());

    for (size_t i = 0; i < invocation->option_count; i++) {
        const struct given_option *option = &invocation->options[i];

        if (text_equal(option->name, "env") && strcspn(option->value, "=") == 0)
            return log_error(-EINVAL, "--env takes NAME or NAME=VALUE, not '%s'", option->value);
        if (text_equal(option->name, "keep-fd") && keep_descriptor(option->value, launch) < 0)
            return -EINVAL;
    }
    if (!(launch->workdir = getcwd(NULL, 0)))
        return log_error(-errno, "cannot find the current directory: %m");
    int r = temporary_check_workdir(launch->workdir) ?: choose_user(wanted ?: caller, launch);
    if (r < 0)
        return r;
    launch->switches_user = launch->uid != getuid();
    if (launch->switches_user && geteuid() != 0)
        return log_error(-EPERM, "only root can run an agent as another user");
    if (!launch->switches_user && own_home) {
        text_replace(&launch->home, own_home);
    }
    return handout_open(&launch->handout, launch->uid);
}

static void set_environment(const struct invocation *invocation, const struct launch *launch) {
    scoped_json *given = launch_given_variables(invocation);
    cleanup(freep) char **outer = NULL;
    size_t count = 0;

    /* A copy, since putenv would reuse an array that an earlier setenv has made. */
    for (char **variable = environ; *variable; variable++)
        *array_append(outer, count) = *variable;
    *array_append(outer, count) = NULL;
    environ = NULL;
    for (char **variable = outer; *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(passed_variables); i++)
            if (fnmatch(passed_variables[i], *variable, 0) == 0)
                putenv(*variable);
    if (launch->user)
        setenv("USER", launch->user, true);
    if (launch->home)
        setenv("HOME", launch->home, true);

    json_object_object_foreach (given, name, value)
        setenv(name, json_object_get_string(value), true);
}

static int become_user(const struct launch *launch) {
    if ((launch->user ? initgroups(launch->user, launch->gid) : setgroups(0, NULL)) < 0 || setgid(launch->gid) < 0 ||
        setuid(launch->uid) < 0)
        return log_error(-errno, "cannot become user %u: %m", launch->uid);
    return 0;
}

int launch_leave_caller(const struct invocation *invocation, const struct launch *launch) {
    int r = inheritance_give_up_file_handles();

    if (r >= 0 && launch->switches_user)
        r = become_user(launch);
    if (r >= 0)
        r = inheritance_replace_keyring() ?: inheritance_close_descriptors(launch->kept, launch->kept_count);
    if (r >= 0)
        set_environment(invocation, launch);
    return r;
}

/* The parent lets the child go by sending the gateway's variables. Those of --env are not replaced. */
static bool await_start(int gate) {
    cleanup(fclosep) FILE *in = fdopen(gate, "r");
    cleanup(freep) char *line = NULL;
    ssize_t size = in ? getline(&line, &(size_t){0}, in) : -1;
    scoped_json *variables = size > 0 ? json_parse_object(line, size - 1) : NULL;

    if (!variables)
        return false;
    json_object_object_foreach (variables, name, value)
        setenv(name, json_object_get_string(value), false);
    return true;
}

int launch_enter_workdir(const struct launch *launch) {
    if (temporary_covers(launch->workdir) && chdir(launch->workdir) < 0)
        return log_error(-errno, "cannot enter %s: %m", launch->workdir);
    return 0;
}

/* Looking up groups opens files and sockets, so the parent asks for confinement only once that is over. */
static int run_child(const struct invocation *invocation, const struct launch *launch, int gate) {
    pid_t own = getpid();

    if (launch_leave_caller(invocation, launch) < 0 || handout_receive(&launch->handout) < 0 ||
        write(gate, &own, sizeof(own)) != sizeof(own) || !await_start(gate) || launch_enter_workdir(launch) < 0)
        return EXIT_RUN_FAILED;
    execvp(invocation->operands[0], invocation->operands);
    log_line("cannot run '%s': %m", invocation->operands[0]);
    return errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_START;
}

int launch_fork(const struct invocation *invocation, struct launch *launch) {
    int ends[2], r = mounts_enter();

    if (r < 0)
        return r;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return log_error(-errno, "cannot start a process: %m");
    pid_t forked = job_fork(&launch->job, launch->uid);
    if (forked == 0) {
        close(ends[0]);
        _exit(run_child(invocation, launch, ends[1]));
    }
    close(ends[1]);
    launch->gate = ends[0];
    return read(launch->gate, &launch->child, sizeof(launch->child)) == sizeof(launch->child) ? 0 : -ECHILD;
}

void launch_proceed(struct launch *launch) {
    cleanup(freep) char *line = format("%s\n", launch->variables ? json_line(launch->variables) : "{}");

    send(launch->gate, line, strlen(line), MSG_NOSIGNAL);
}

void launch_release(struct launch *launch) {
    closep(&launch->gate);
    job_release(&launch->job);
    copies_release(&launch->copies);
    free(launch->workdir);
    free(launch->kept);
    handout_release(&launch->handout);
    json_object_put(launch->variables);
    free(launch->user);
    free(launch->home);
    texts_free(launch->settings, launch->setting_count);
}
