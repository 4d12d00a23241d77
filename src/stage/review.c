#include "stage/review.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"
#include "policy/places.h"
#include "record/fields.h"
#include "stage/content.h"

#define MAX_WARNINGS 5

/* What a person should know before committing, beyond the contents. */
struct details {
    char *target;
    const char *warnings[MAX_WARNINGS];
    size_t warning_count;
};

static const struct facts *facts_of(const struct change *change) {
    return change->to ? &change->after : &change->before;
}

static const char *type_name(uint32_t mode) {
    return S_ISREG(mode)    ? "file"
           : S_ISDIR(mode)  ? "directory"
           : S_ISLNK(mode)  ? "link"
           : S_ISFIFO(mode) ? "fifo"
           : S_ISSOCK(mode) ? "socket"
                            : "device";
}

/* By its text alone. A `..` after a name counts too, since that name may be a link. */
static bool may_lead_outside(const char *path, const char *target) {
    for (const char *slash = path; text_after(target, "../") && (slash = strchr(slash + 1, '/'));)
        target += strlen("../");
    cleanup(freep) char *enclosed = format("/%s/", target);
    return target[0] == '/' || strstr(enclosed, "/../");
}

/* A new directory is harmless by itself, and each file in it has its own line. A renamed one has only this line. */
static bool runs_outside(const struct layers *layers, const struct change *change) {
    cleanup(freep) char *path = format("%s/%s", layers->directory ?: "", change->to);

    return (!S_ISDIR(change->after.mode) || change->kind == CHANGE_RENAMED) && !places_is_sample(path) &&
           places_find(path, PLACE_AGENTMON | PLACE_MIXED | PLACE_RUN_OUTSIDE, NULL);
}

static void details_release(struct details *details) {
    free(details->target);
}

static struct details details_of(const struct layers *layers, const struct change *change) {
    const struct facts *after = &change->after;
    struct details details = {0};

    if (!change->to || change->kind == CHANGE_SKIPPED)
        return details;
    if (S_ISLNK(after->mode) && beneath_read_link(layers->upper, change->to, &details.target) == 0 &&
        may_lead_outside(change->to, details.target))
        details.warnings[details.warning_count++] = "leads-outside";
    if (runs_outside(layers, change))
        details.warnings[details.warning_count++] = "runs-outside";
    if (content_safe_mode(after->mode) != after->mode)
        details.warnings[details.warning_count++] = "set-id-dropped";
    if (!S_ISDIR(after->mode) && after->links > 1)
        details.warnings[details.warning_count++] = "hard-link";
    if (content_has_acl((struct place){layers->upper, change->to, after}))
        details.warnings[details.warning_count++] = "acl";
    return details;
}

static void print_name(FILE *out, const char *before, const char *name, uint32_t mode) {
    cleanup(freep) char *inert = text_printable(name);

    fprintf(out, "%s%s%s", before, inert, S_ISDIR(mode) ? "/" : "");
}

/* For what is new, only what is out of the ordinary. */
static void print_access(FILE *out, const struct layers *layers, const struct change *change) {
    const struct facts *before = &change->before, *after = &change->after;
    const struct facts *usual = change->from ? before : &layers->baseline->facts;
    uint32_t mode = content_safe_mode(after->mode);

    if (change->from && before->mode != mode)
        fprintf(out, "  [mode %04o -> %04o]", before->mode & ALLPERMS, mode & ALLPERMS);
    if (!change->from && !S_ISLNK(mode) && (mode & (S_ISDIR(mode) ? S_IWOTH : S_IWOTH | S_IXUSR | S_IXGRP | S_IXOTH)))
        fprintf(out, "  [mode %04o]", mode & ALLPERMS);
    if (usual->uid != after->uid || usual->gid != after->gid)
        fprintf(out, "  [owner %u:%u]", after->uid, after->gid);
}

void review_print_line(FILE *out, const struct layers *layers, const struct change *change) {
    cleanup(details_release) struct details details = details_of(layers, change);
    uint32_t mode = facts_of(change)->mode;

    fprintf(out, "%-9s", change_kind_name(change->kind));
    if (change->kind == CHANGE_RENAMED)
        print_name(out, " ", change->from, mode);
    print_name(out, change->kind == CHANGE_RENAMED ? " -> " : " ", change_path(change), mode);
    if (details.target) {
        print_name(out, "  [link to ", details.target, 0);
        fputc(']', out);
    } else if (!S_ISREG(mode) && !S_ISDIR(mode)) {
        fprintf(out, "  [%s]", type_name(mode));
    }
    if (change->to && change->kind != CHANGE_SKIPPED)
        print_access(out, layers, change);
    for (size_t i = 0; i < details.warning_count; i++)
        fprintf(out, "  [%s]", details.warnings[i]);
    if (change->conflict)
        fprintf(out, "  CONFLICT: %s", change->conflict);
    fputc('\n', out);
}

static void add_mode(struct fields *fields, const char *key, uint32_t mode) {
    cleanup(freep) char *octal = mode ? format("%04o", mode & ALLPERMS) : NULL;

    fields_text(fields, key, octal);
}

void review_print_json(FILE *out, const struct layers *layers, const struct change *change) {
    cleanup(details_release) struct details details = details_of(layers, change);
    cleanup(fields_release) struct fields fields = {0};
    const struct facts *facts = facts_of(change);

    fields_text(&fields, "change", change_kind_name(change->kind));
    fields_text(&fields, "path", change_path(change));
    fields_text(&fields, "from", change->from);
    fields_text(&fields, "type", type_name(facts->mode));
    add_mode(&fields, "mode", content_safe_mode(change->after.mode));
    add_mode(&fields, "oldMode", change->before.mode);
    fields_number(&fields, "uid", facts->uid);
    fields_number(&fields, "gid", facts->gid);
    fields_number(&fields, "size", S_ISREG(facts->mode) ? facts->size : 0);
    fields_text(&fields, "target", details.target);
    fields_texts(&fields, "warnings", details.warnings, details.warning_count);
    fields_text(&fields, "conflict", change->conflict);
    fields_enclose(&fields);
    fprintf(out, "%.*s\n", (int)fields.size, fields.text);
}
