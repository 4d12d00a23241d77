/* Fits the programs to the hooks that this kernel has and to the mode, and tells what it lacks. */

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/private.h"
#include "kernel/shape.h"

DEFINE_CLEANUP(struct bpf_link *, bpf_link__destroy)

/* A kernel may lack one of these hooks, unless it has the function or type that makes the hook necessary. */
static const struct optional_hook {
    const char *name, *needed_with, *instead;
} optional_hooks[] = {
    {"inode_set_acl", "vfs_set_acl", "an ACL is set as an extended attribute, which is judged"},
    {"inode_remove_acl", "vfs_remove_acl", "an ACL is removed as an extended attribute, which is judged"},
    {"file_truncate", "security_file_truncate", "ftruncate passes the same hook as truncate"},
    {"file_ioctl_compat", "security_file_ioctl_compat", "32-bit programs pass the same hook as others"},
    {"inode_file_setattr", "file_attr", "there is no file_setattr call to judge"},
    {"key_permission", "key_task_permission", "there are no keyrings to judge"},
    {"uring_override_creds", "io_ring_ctx", "there is no io_uring to judge"},
};

static const struct {
    int bit;
    const char *loss;
} features[] = {
    {FEATURE_FAST_OPEN,
     "a layout of dentries that agentmon knows, so each open takes about four times as long to judge"},
    {FEATURE_CALL_DETAILS, "registers that agentmon knows, so the record has no program's arguments, and loading a "
                           "module is refused but costs no tier"},
};

static const char *hook_of(const struct bpf_program *program) {
    return text_after(bpf_program__section_name(program), "lsm/");
}

/* The kernel's function that a program for the hook is attached to. */
static char *function_of(const char *hook, enum mode mode) {
    if (mode == MODE_LSM)
        return format("bpf_lsm_%s", hook);
    if (text_equal(hook, "userns_create"))
        return format("security_create_user_ns");
    return format("security_%.*s", (int)((strstr(hook, "_security") ?: strchr(hook, '\0')) - hook), hook);
}

/* NULL if the kernel lacks the hook. */
static const struct btf_type *prototype_of(const struct btf *types, const char *hook, enum mode mode) {
    cleanup(freep) char *function = function_of(hook, mode);
    int id = btf__find_by_name_kind(types, function, BTF_KIND_FUNC);

    return id > 0 ? btf__type_by_id(types, btf__type_by_id(types, id)->type) : NULL;
}

static const struct optional_hook *missing_harmlessly(const struct btf *types, const char *hook, enum mode mode) {
    for (const struct optional_hook *known = optional_hooks; known < optional_hooks + COUNT_OF(optional_hooks); known++)
        if (text_equal(known->name, hook) && !prototype_of(types, hook, mode) &&
            btf__find_by_name(types, known->needed_with) < 0)
            return known;
    return NULL;
}

static int refuse_for_hook(const char *hook) {
    return requirements_check_version()
               ?: log_error(-EOPNOTSUPP, "this host cannot enforce, because its kernel lacks the hook %s%s", hook,
                            text_after(hook, "path_") ? ": boot one built with CONFIG_SECURITY_PATH=y" : "");
}

/* A function that returns nothing cannot be refused, and is only watched. */
static int make_tracing(struct bpf_program *program, const struct btf *types) {
    const struct btf_type *prototype = prototype_of(types, hook_of(program), MODE_FMOD_RET);
    cleanup(freep) char *function = function_of(hook_of(program), MODE_FMOD_RET);

    if (!prototype)
        return refuse_for_hook(hook_of(program));
    bpf_program__set_type(program, BPF_PROG_TYPE_TRACING);
    bpf_program__set_expected_attach_type(program, prototype->type ? BPF_MODIFY_RETURN : BPF_TRACE_FENTRY);
    return bpf_program__set_attach_target(program, 0, function);
}

int programs_choose(struct kernel *kernel) {
    cleanup(btf__freep) struct btf *types = btf__load_vmlinux_btf();
    struct hooks *hooks = kernel->hooks;
    struct bpf_program *program;
    int r = 0;

    if (!types)
        return log_error(-errno, "cannot read the kernel's BTF: %m");
    const struct btf_type *setattr = prototype_of(types, "inode_setattr", kernel->mode);
    hooks->rodata->setattr_has_id_map = setattr && btf_vlen(setattr) == 3;
    hooks->rodata->mmap_has_final_protection = kernel->mode == MODE_LSM;
    hooks->rodata->has_socket_storage = kernel->mode == MODE_LSM;
    bpf_program__set_autoload(hooks->progs.net_unix_freed, kernel->mode != MODE_LSM);
    bpf_program__set_autoload(hooks->progs.survey_preemption, kernel->mode != MODE_LSM);
    bpf_program__set_autoload(hooks->progs.net_use_splice,
                              btf__find_by_name_kind(types, "kernel_sendpage", BTF_KIND_FUNC) > 0);
    bpf_program__set_autoload(hooks->progs.inherit_sockets, false);

    bpf_object__for_each_program (program, hooks->obj) {
        if (r < 0 || !hook_of(program) || !bpf_program__autoload(program))
            continue;
        const struct optional_hook *missing = missing_harmlessly(types, hook_of(program), kernel->mode);

        if (missing) {
            bpf_program__set_autoload(program, false);
            *array_append(kernel->lacks, kernel->lack_count) =
                (struct lack){format("the hook %s, which costs nothing: %s", missing->name, missing->instead), false};
        } else if (kernel->mode == MODE_FMOD_RET) {
            r = make_tracing(program, types);
        }
    }
    return r;
}

int programs_check_hooks(const struct kernel *kernel) {
    cleanup(btf__freep) struct btf *types = btf__load_vmlinux_btf();
    struct bpf_program *program;

    bpf_object__for_each_program (program, kernel->hooks->obj)
        if (types && hook_of(program) && bpf_program__autoload(program) &&
            !prototype_of(types, hook_of(program), kernel->mode))
            return refuse_for_hook(hook_of(program));
    return 0;
}

int programs_survey(struct kernel *kernel) {
    int found = program_run(kernel->hooks->progs.survey_features, NULL, 0);

    if (found < 0)
        return log_error(found, "cannot ask the kernel what it has: %s", strerror(-found));
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (!(found & features[i].bit))
            *array_append(kernel->lacks, kernel->lack_count) = (struct lack){text_copy(features[i].loss), true};
    return 0;
}

int program_run(const struct bpf_program *program, void *context, size_t size) {
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = context, .ctx_size_in = size);

    return bpf_prog_test_run_opts(bpf_program__fd(program), &run) ?: (int)run.retval;
}

int program_iterate(const struct bpf_program *program, const struct bpf_iter_attach_opts *options) {
    cleanup(bpf_link__destroyp) struct bpf_link *link = bpf_program__attach_iter(program, options);
    cleanup(closep) int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -errno;
    char nothing;

    if (fd < 0)
        return fd;
    while (read(fd, &nothing, sizeof(nothing)) < 0)
        if (errno != EAGAIN)
            return -errno;
    return 0;
}
