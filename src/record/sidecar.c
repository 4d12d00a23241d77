#include "record/sidecar.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "record/segments.h"

#define MAX_SIDECAR_BYTES (16 << 20)

json_object *sidecar_read(int directory_fd, const char *name, int version) {
    cleanup(closep) int fd = openat(directory_fd, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0 || status.st_size > MAX_SIDECAR_BYTES)
        return NULL;
    cleanup(freep) char *text = must(malloc(status.st_size + 1));
    ssize_t size = read(fd, text, status.st_size);
    scoped_json *content = size > 0 ? json_parse_object(text, size) : NULL;

    return json_number(content, "v") == version ? take_ptr(content) : NULL;
}

int sidecar_write(int directory_fd, const char *name, int version, json_object *content) {
    cleanup(freep) char *work_name = format("%s.new", name);
    cleanup(closep) int fd = segment_create(directory_fd, work_name, O_TRUNC);

    json_set_number(content, "v", version);
    const char *text = json_line(content);
    /* Not synced: what a power cut leaves of it is either whole or no JSON. */
    int r = fd < 0 ? fd : write_at(fd, text, strlen(text), 0);
    if (r >= 0 && renameat(directory_fd, work_name, directory_fd, name) < 0)
        r = -errno;
    if (r < 0)
        unlinkat(directory_fd, work_name, 0);
    return r;
}
