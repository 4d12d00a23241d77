#include "report/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/log.h"
#include "control/protocol.h"
#include "record/policies.h"
#include "record/progress.h"
#include "report/items.h"
#include "report/page.h"

#define PRIVATE_DIRECTORY 0700

/* A running daemon's last write can be half done. */
static int cut_unfinished_line(int directory_fd, uint64_t first, int fd) {
    cleanup(lines_closep) struct lines *lines = NULL;
    struct line line;

    int r = lines_open(directory_fd, first, &lines);
    while (r >= 0 && lines_next(lines, &line) > 0)
        continue;
    return r >= 0 && lines_position(lines)->unfinished && ftruncate(fd, lines_position(lines)->offset) < 0 ? -errno : r;
}

/* Byte for byte, so that damage shows in the copy as it does in the record. */
static int copy_file(int from, int to, uint64_t first, bool gzipped, bool is_last) {
    struct segment_name name = segment_name(first, gzipped);
    cleanup(closep) int source = openat(from, name.text, O_RDONLY | O_CLOEXEC);
    ssize_t size;

    if (source < 0)
        return -errno;
    cleanup(closep) int copy = segment_create(to, name.text, O_EXCL);
    if (copy < 0)
        return copy;
    while ((size = sendfile(copy, source, NULL, 1 << 30)) > 0)
        continue;
    return size < 0 ? -errno : is_last && !gzipped ? cut_unfinished_line(to, first, copy) : 0;
}

/*
 * Copies the kept lines, and lists the segments that go with them: those must begin no later than the kept lines end,
 * and hold the `prune` line with their hash. So it tries again if segments were pruned meanwhile.
 */
static int copy_kept(int from, int to, struct segments *segments) {
    uint64_t oldest = 0;
    int r;

    while ((r = segments_list(from, segments)) >= 0 && segments->count > 0 && segments->firsts[0] != oldest) {
        oldest = segments->firsts[0];
        r = remove_if_there(to, segment_name(KEPT_SEGMENT, false).text)
                ?: copy_file(from, to, KEPT_SEGMENT, false, false);
        if (r < 0 && r != -ENOENT)
            break;
    }
    return r;
}

static int copy_record(const char *record, int to) {
    cleanup(closep) int from = open(record, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    cleanup(segments_release) struct segments segments = {0};

    int r = from < 0 ? -errno : copy_kept(from, to, &segments);
    progress_start();
    for (size_t i = 0; r >= 0 && i < segments.count; i++) {
        progress_show(i, segments.count);
        r = copy_file(from, to, segments.firsts[i], false, i + 1 == segments.count);
        if (r == -ENOENT)
            r = copy_file(from, to, segments.firsts[i], true, false);
    }
    progress_clear();
    return r;
}

static int copy_policies(const char *record, int to, json_object *report) {
    for_each_item (list_in(report, "policies"), policy) {
        cleanup(freep) char *text = NULL;
        size_t size;

        if (kept_policy_load(record, json_text(policy, "hash"), &text, &size) < 0)
            continue;
        int r = kept_policy_save(to, json_text(policy, "hash"), text, size);
        if (r < 0)
            return r;
    }
    return 0;
}

static void write_json(FILE *out, json_object *report) {
    fprintf(out, "%s\n", json_line(report));
}

static void write_readme(FILE *out, json_object *report) {
    json_object *chain = part_in(report, "chain");

    fputs(
        "An agentmon evidence bundle, version 1\n\n"
        "report.html, card.html, report.json   The report, in three forms.\n"
        "*.jsonl, *.jsonl.gz                   The record that it was made from.\n"
        ".policies/                            The report's policies, each named by its SHA-256.\n\n"
        "WHAT THIS DISCLOSES\n"
        "The host's whole record, of all workspaces and agents, and not only those of the report: a chain with lines\n"
        "left out could not be checked. That is user names, reasons, paths, addresses, host names, tags, notes and\n"
        "command lines, in which secrets are masked only by a guess. The policies name their tripwires.\n\n"
        "TO CHECK IT, in this directory, on any machine, without root or a daemon:\n",
        out);
    if (json_flag(chain, "intact"))
        fprintf(out, "  agentmon log verify . --checkpoint %" PRId64 ":%s\n", json_number(chain, "lines"),
                json_text(chain, "hash"));
    else
        fputs("  agentmon log verify .      (it failed when the bundle was made)\n", out);
    fputs("Whoever can change the bundle can change this file. For proof, use a checkpoint that reached you another "
          "way,\n"
          "as in an alert. The chain does not cover the report's files; to make them anew, with the scope that they "
          "show:\n"
          "  agentmon report --record . --output anew.html\n",
          out);
}

static int write_files(int to, json_object *report) {
    static const struct {
        const char *name;
        void (*write)(FILE *out, json_object *report);
    } files[] = {{"report.html", report_write_page},
                 {"card.html", report_write_card},
                 {"report.json", write_json},
                 {"README.txt", write_readme}};

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        int fd = segment_create(to, files[i].name, O_EXCL);

        if (fd < 0)
            return fd;
        cleanup(fclosep) FILE *out = must(fdopen(fd, "w"));
        files[i].write(out, report);
        if (fflush(out) != 0 || ferror(out))
            return -errno;
    }
    return 0;
}

static int fill(const char *directory, struct report_order *order, json_object **ret_report) {
    cleanup(closep) int to = open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    const char *record = take_value(order->directory, directory);
    scoped_json *report = NULL;

    int r = to < 0 ? -errno : copy_record(record, to);
    if (r < 0)
        return log_error(EXIT_NO, "cannot copy the record from %s to %s: %s", record, directory, strerror(-r));
    int code = report_build(order, &report);
    if (code != EXIT_DONE)
        return code;
    r = copy_policies(record, to, report) ?: write_files(to, report);
    if (r < 0)
        return log_error(EXIT_NO, "cannot write in %s: %s", directory, strerror(-r));
    *ret_report = take_ptr(report);
    return EXIT_DONE;
}

int bundle_make(const char *directory, struct report_order *order, json_object **ret_report) {
    if (mkdir(directory, PRIVATE_DIRECTORY) < 0)
        return log_error(EXIT_USAGE, "cannot make the bundle's directory %s: %m", directory);
    int code = fill(directory, order, ret_report);
    if (code != EXIT_DONE)
        directory_remove(directory);
    return code;
}
