#include "stage/patch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "host/tool.h"

#define MAX_PATCHED_BYTES (4 << 20)

/* Tabs stay, and a NUL hides nothing. */
static void print_inert(FILE *out, char *line, size_t size) {
    for (char *end = line + size; line < end; line++) {
        size_t length = strcspn(line, "\t\n");
        char separator = take_value(line[length], '\0');
        cleanup(freep) char *inert = text_printable(line);

        line += length;
        fputs(inert, out);
        if (separator)
            fputc(separator, out);
        else if (line < end)
            fputs("\\x00", out);
    }
}

static char *label(const char *path) {
    return text_printable(path ?: "/dev/null");
}

static int run_diff(FILE *out, int before, int after, const struct change *change) {
    cleanup(freep) char *one = format("/proc/%d/fd/%d", getpid(), before),
                        *other = format("/proc/%d/fd/%d", getpid(), after);
    cleanup(freep) char *from = label(change->from), *to = label(change->to);
    cleanup(fclosep) FILE *output = must(fdopen(memfd_create("patch", MFD_CLOEXEC), "r"));
    cleanup(tool_release) struct tool diff = {0};
    cleanup(freep) char *line = NULL, *complaint = NULL;
    size_t capacity = 0;
    int r = tool_start((const char *const[]){"diff", "-u", "--label", from, "--label", to, one, other, NULL},
                       fileno(output), &diff);

    if (r < 0)
        return log_error(r, "cannot run diff: %s", strerror(-r));
    poll(&(struct pollfd){.fd = diff.ended, .events = POLLIN}, 1, TOOL_PATIENCE / MILLISECOND);
    /* It also fails to say that the files differ, but then it has printed how. */
    r = tool_finish(&diff, &complaint);
    if (r == -ETIME || (r < 0 && lseek(fileno(output), 0, SEEK_END) == 0))
        return log_error(r, "cannot compare %s: %s", change_path(change), complaint);
    rewind(output);
    for (ssize_t size; (size = getline(&line, &capacity, output)) > 0;)
        print_inert(out, line, size);
    return 0;
}

/* What is no file, or no longer one, reads as empty. */
static int open_side(int root, const char *path, off_t *largest) {
    int fd = path ? beneath_open_file(root, path) : -ENOENT;
    off_t size = lseek(fd, 0, SEEK_END);

    *largest = size > *largest ? size : *largest;
    return beneath_is_gone(fd) || fd == -EINVAL ? open("/dev/null", O_RDONLY | O_CLOEXEC) : fd;
}

/* As diff(1) would. An installed or removed package is thousands of such files, too many for a process each. */
static int print_whole(FILE *out, int fd, size_t size, const struct change *change) {
    cleanup(freep) char *from = label(change->from), *to = label(change->to), *text = must(calloc(size + 2, 1));
    ssize_t length = pread(fd, text, size, 0);
    size_t lines = 0;

    if (length <= 0)
        return length < 0 ? log_error(-errno, "cannot read %s: %m", change_path(change)) : 0;
    if (memchr(text, '\0', length)) {
        fprintf(out, "Binary files %s and %s differ\n", from, to);
        return 0;
    }
    bool is_cut = text[length - 1] != '\n';
    if (is_cut)
        text[length] = '\n';
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    fprintf(out, "--- %s\n+++ %s\n", from, to);
    fprintf(out, change->to ? "@@ -0,0 +1,%zu @@\n" : "@@ -1,%zu +0,0 @@\n", lines);
    for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        fputc(change->to ? '+' : '-', out);
        print_inert(out, line, end + 1 - line);
    }
    if (is_cut)
        fputs("\\ No newline at end of file\n", out);
    return 0;
}

int patch_print(FILE *out, const struct layers *layers, const struct change *change) {
    off_t largest = 0;

    if (!S_ISREG(change->to ? change->after.mode : change->before.mode) || change->kind == CHANGE_RENAMED)
        return 0;
    cleanup(closep) int before = open_side(layers->real, change->from, &largest);
    cleanup(closep) int after = open_side(layers->upper, change->to, &largest);
    if (before < 0 || after < 0)
        return log_error(-EIO, "cannot read %s: %s", change_path(change), strerror(before < 0 ? -before : -after));
    if (largest > MAX_PATCHED_BYTES) {
        cleanup(freep) char *name = label(change_path(change));

        fprintf(out, "Too large to show: %s\n", name);
        return 0;
    }
    return change->from && change->to ? run_diff(out, before, after, change)
                                      : print_whole(out, change->to ? after : before, largest, change);
}
