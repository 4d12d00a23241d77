#include "kernel/gateway.h"

#include <fcntl.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/private.h"

static void publish_ports(struct kernel *kernel, unsigned slot, uint16_t named_port, uint16_t real_port) {
    union gateway_word word = {0};

    word.named_port = named_port;
    word.real_port = real_port;
    __atomic_store_n(&kernel->standings[slot].gateway, word.bits, __ATOMIC_RELEASE);
}

int slot_open_gateway(struct kernel *kernel, unsigned slot, uint16_t named_port, int listener, uint16_t real_port) {
    int r = bpf_map_update_elem(MAP_FD(kernel, own_sockets), &listener, &(uint32_t){MARK_GATEWAY(slot)}, BPF_ANY);

    if (r >= 0)
        publish_ports(kernel, slot, named_port, real_port);
    return r;
}

void slot_close_gateway(struct kernel *kernel, unsigned slot, uint16_t named_port) {
    publish_ports(kernel, slot, named_port, 0);
}

int kernel_weigh_request(struct kernel *kernel, struct request_weighing *request) {
    LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = request, .data_size_in = sizeof(*request), .data_out = request,
                .data_size_out = sizeof(*request));

    return bpf_prog_test_run_opts(bpf_program__fd(kernel->hooks->progs.judge_request), &run) ?: run.retval ? 0 : -EIO;
}

static int name_credential(struct kernel *kernel, struct credential_request request) {
    return program_run(kernel->hooks->progs.name_credential, &request, sizeof(request));
}

/* What is not there needs no guard. */
static int guard_approaches(struct kernel *kernel, const char *path, uint32_t stamp) {
    cleanup(freep) char *step = text_copy(path);
    int r = 0;

    for (char *end = step + strlen(step); r >= 0 && end; end = strrchr(step, '/')) {
        *end = '\0';
        cleanup(closep) int fd = open(step, O_PATH | O_NOFOLLOW | O_CLOEXEC);

        if (fd >= 0)
            r = name_credential(kernel, (struct credential_request){fd, stamp, .is_approach = true});
    }
    return r;
}

int kernel_guard_credential(struct kernel *kernel, int fd, const char *path, uint32_t stamp) {
    cleanup(freep) char *real = realpath(path, NULL);

    return name_credential(kernel, (struct credential_request){.fd = fd, .stamp = stamp})
               ?: guard_approaches(kernel, path, stamp) ?: guard_approaches(kernel, real ?: "", stamp);
}

void kernel_sweep_credentials(struct kernel *kernel, uint32_t stamp) {
    int fd = MAP_FD(kernel, credentials);
    struct credential_key key, next;
    uint32_t found;

    for (bool more = bpf_map_get_next_key(fd, NULL, &next) == 0; more;) {
        key = next;
        more = bpf_map_get_next_key(fd, &key, &next) == 0;
        if (bpf_map_lookup_elem(fd, &key, &found) == 0 && found != stamp)
            bpf_map_delete_elem(fd, &key);
    }
}
