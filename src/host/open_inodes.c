#include "host/open_inodes.h"

#include <errno.h>
#include <linux/kcmp.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/memory.h"
#include "host/cgroup.h"

#define MAX_DESCRIPTION (1 << 16) /* one that is longer describes no file, but what an epoll watches or the like */
#define INODE_FIELD "\nino:"

void open_inodes_release(struct open_inodes *inodes) {
    free(inodes->numbers);
}

static void sort(struct open_inodes *inodes) {
    if (inodes->count)
        qsort(inodes->numbers, inodes->count, sizeof(*inodes->numbers), compare_numbers);
}

/* fdinfo has the kernel's own number, which stat may not give, and reading it waits for no file system. */
static int collect(struct open_inodes *inodes, pid_t thread) {
    cleanup(freep) char *name = format("/proc/%d/fdinfo", thread);
    cleanup(closedirp) DIR *directory = opendir(name);

    if (!directory)
        return errno == ENOENT || errno == ESRCH ? 0 : -errno;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        cleanup(freep) char *path = format("%s/%s", name, entry->d_name), *text = NULL;
        const char *field = file_read(path, MAX_DESCRIPTION, &text, NULL) == 0 ? strstr(text, INODE_FIELD) : NULL;

        if (field)
            *array_append(inodes->numbers, inodes->count) = strtoull(field + strlen(INODE_FIELD), NULL, 10);
    }
    return 0;
}

int open_inodes_add_thread(struct open_inodes *inodes, pid_t thread) {
    int r = collect(inodes, thread);

    sort(inodes);
    return r;
}

struct walk {
    struct open_inodes *inodes;
    pid_t last;
    int error;
};

/* The threads of a process mostly come together, and share their descriptors. */
static void visit(void *context, pid_t thread) {
    struct walk *walk = context;

    if (walk->error || (walk->last && syscall(SYS_kcmp, walk->last, thread, KCMP_FILES, 0, 0) == 0))
        return;
    walk->last = thread;
    walk->error = collect(walk->inodes, thread);
}

int open_inodes_add_cgroup(struct open_inodes *inodes, const char *cgroup) {
    struct walk walk = {.inodes = inodes};
    int r = cgroup_visit_threads(cgroup, visit, &walk);

    sort(inodes);
    return r < 0 ? r : walk.error;
}

bool open_inodes_have(const struct open_inodes *inodes, uint64_t number) {
    return inodes->count && bsearch(&number, inodes->numbers, inodes->count, sizeof(number), compare_numbers);
}
