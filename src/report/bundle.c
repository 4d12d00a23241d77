#include "report/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/log.h"
#include "control/protocol.h"
#include "record/copy.h"
#include "record/policies.h"
#include "report/items.h"
#include "report/page.h"

#define PRIVATE_DIRECTORY 0700

static int copy_policies(const char *record, int to, json_object *report) {
    for_each_element (list_in(report, "policies"), policy) {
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

    int r = to < 0 ? -errno : record_copy(record, to);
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
