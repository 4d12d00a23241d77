/*
 * Linked into a test build only, by --wrap, to leave out the surface that AGENTMON_WITHOUT names. The drill must then
 * find an escape. A release has none of this code, and its proof at start would not let it run so.
 */

#include <bpf/libbpf.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/private.h"

int __real_bpf_object__open_skeleton(struct bpf_object_skeleton *skeleton, const struct bpf_object_open_opts *options);
int __wrap_bpf_object__open_skeleton(struct bpf_object_skeleton *skeleton, const struct bpf_object_open_opts *options);
void __real_links_skip_attached(const struct kernel *kernel);
void __wrap_links_skip_attached(const struct kernel *kernel);
int __wrap_proof_run(struct kernel *kernel, const char *cgroup_root);

static const char *surface(void) {
    return must(getenv("AGENTMON_WITHOUT"));
}

/* Queries are judged within the packet programs, so this takes another build of those, which lies beside the binary. */
int __wrap_bpf_object__open_skeleton(struct bpf_object_skeleton *skeleton, const struct bpf_object_open_opts *options) {
    cleanup(freep) char *self = must(realpath("/proc/self/exe", NULL)), *path = format("%s-dns.o", self);
    char *hooks;

    if (text_equal(surface(), "dns")) {
        if (file_read(path, 64 << 20, &hooks, &skeleton->data_sz) < 0)
            abort();
        skeleton->data = hooks;
    }
    return __real_bpf_object__open_skeleton(skeleton, options);
}

/* A program's name begins with its surface. Removing its pin detaches the one that an earlier daemon left. */
void __wrap_links_skip_attached(const struct kernel *kernel) {
    cleanup(freep) char *links = layout_links(kernel->build), *prefix = format("%s_", surface());
    struct bpf_program *program;

    __real_links_skip_attached(kernel);
    bpf_object__for_each_program (program, kernel->hooks->obj) {
        cleanup(freep) char *pin = format("%s/%s", links, bpf_program__name(program));

        if (text_after(bpf_program__name(program), prefix)) {
            bpf_program__set_autoload(program, false);
            unlink(pin);
        }
    }
}

int __wrap_proof_run(struct kernel *kernel, const char *cgroup_root) {
    (void)kernel, (void)cgroup_root;
    return 0;
}
