#include "stage/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "stage/content.h"
#include "stage/ledger.h"

#define FIELDS "stage.json"
#define BASELINE "baseline"
#define PLAN "plan"
#define DRAFT "draft"
#define MAX_FIELDS_BYTES 65536

static const char *const phase_names[PHASE_COUNT] = {"open", "preparing", "taking", "putting", "committed", "removing"};

static int fail(const struct stage *stage, const char *verb, const char *name, int error) {
    return log_error(error, "cannot %s %s/%s: %s", verb, stage->path, name,
                     error == -EBADMSG ? "it is damaged" : strerror(-error));
}

static FILE *open_stored(const struct stage *stage, const char *name, const char *mode) {
    cleanup(freep) char *path = path_join(stage->path, name);

    return fopen(path, mode);
}

static int publish(const struct stage *stage, FILE *draft, const char *name) {
    if (!draft || fflush(draft) != 0 || ferror(draft) || fsync(fileno(draft)) < 0 ||
        renameat(stage->fd, DRAFT, stage->fd, name) < 0 || fsync(stage->fd) < 0)
        return fail(stage, "write", name, -errno);
    return 0;
}

int stage_save(struct stage *stage, enum phase phase) {
    cleanup(fclosep) FILE *draft = open_stored(stage, DRAFT, "we");

    json_set_text(stage->fields, "phase", phase_names[phase]);
    if (draft)
        fprintf(draft, "%s\n", json_line(stage->fields));
    int r = publish(stage, draft, FIELDS);
    if (r == 0)
        stage->phase = phase;
    return r;
}

int stage_save_baseline(const struct stage *stage, const struct node *baseline) {
    cleanup(fclosep) FILE *draft = open_stored(stage, DRAFT, "we");

    if (draft)
        ledger_write_tree(draft, baseline);
    return publish(stage, draft, BASELINE);
}

int stage_save_plan(const struct stage *stage, const struct changes *plan) {
    cleanup(fclosep) FILE *draft = open_stored(stage, DRAFT, "we");

    if (draft)
        ledger_write_changes(draft, plan);
    return publish(stage, draft, PLAN);
}

int stage_load_baseline(const struct stage *stage, struct node **ret) {
    cleanup(fclosep) FILE *in = open_stored(stage, BASELINE, "re");
    int r = in ? ledger_read_tree(in, ret) : -errno;

    return r < 0 ? fail(stage, "read", BASELINE, r) : 0;
}

int stage_load_plan(const struct stage *stage, struct changes *ret) {
    cleanup(fclosep) FILE *in = open_stored(stage, PLAN, "re");
    int r = in ? ledger_read_changes(in, ret) : -errno;

    return r < 0 ? fail(stage, "read", PLAN, r) : 0;
}

static struct stage *stage_new(const char *stages, const char *id) {
    struct stage *stage = allocate(struct stage);

    *stage = (struct stage){.id = text_copy(id), .path = path_join(stages, id), .fd = -1};
    return stage;
}

/* The root of an overlay has the owner and mode of its upper layer's. */
static int make_layers(const struct stage *stage, int real, const struct facts *facts) {
    if (mkdirat(stage->fd, STAGE_WORK, 0700) < 0)
        return fail(stage, "make", STAGE_WORK, -errno);
    int r = content_copy((struct place){real, ".", facts}, stage->fd, STAGE_UPPER);
    return r < 0 ? fail(stage, "make", STAGE_UPPER, r) : 0;
}

/* File times move in ticks. After the next one, no write can pass for one that the baseline has seen. */
static void await_tick(void) {
    struct timespec tick;

    clock_getres(CLOCK_REALTIME_COARSE, &tick);
    nanosleep(&tick, NULL);
}

int stage_create(const char *stages, const char *directory, int real, struct stage **ret) {
    cleanup(freep) char *id = format("%08x", arc4random());
    cleanup(stage_closep) struct stage *stage = stage_new(stages, id);
    cleanup(tree_freep) struct node *baseline = NULL;
    char now[TIME_TEXT_SIZE];
    int r = tree_scan(real, directory, &baseline);

    if (r < 0)
        return r;
    if ((mkdir(stages, 0700) < 0 && errno != EEXIST) || mkdir(stage->path, 0700) < 0 ||
        (stage->fd = open(stage->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 || !stage_lock(stage))
        return log_error(-errno, "cannot make a stage in %s: %m", stages);

    time_format(clock_wall(), now);
    stage->fields = must(json_object_new_object());
    json_set_number(stage->fields, "v", STAGE_VERSION);
    json_set_text(stage->fields, "time", now);
    json_set_text(stage->fields, "directory", directory);
    json_set_number(stage->fields, "inode", baseline->facts.inode);
    r = stage_save(stage, PHASE_OPEN) ?: stage_save_baseline(stage, baseline) ?: make_layers(stage, real, &baseline->facts);
    if (r < 0) {
        stage_remove(stage);
        return r;
    }
    await_tick();
    *ret = take_ptr(stage);
    return 0;
}

static int load_fields(struct stage *stage) {
    cleanup(freep) char *path = path_join(stage->path, FIELDS), *text = NULL;
    size_t size;
    int r = file_read(path, MAX_FIELDS_BYTES, &text, &size);

    if (r < 0)
        return r == -ENOENT ? r : fail(stage, "read", FIELDS, r);
    json_object_put(take_value(stage->fields, json_parse_object(text, size)));
    if (json_number(stage->fields, "v") > STAGE_VERSION)
        return log_error(-EPROTONOSUPPORT, "cannot open the stage %s: a newer agentmon made it", stage->id);
    stage->phase = PHASE_OPEN;
    while (stage->phase < PHASE_COUNT &&
           !text_equal(json_text(stage->fields, "phase") ?: "", phase_names[stage->phase]))
        stage->phase++;
    if (stage->phase == PHASE_COUNT || !json_text(stage->fields, "directory"))
        return fail(stage, "read", FIELDS, -EBADMSG);
    return 0;
}

int stage_open(const char *stages, const char *id, struct stage **ret) {
    cleanup(stage_closep) struct stage *stage = stage_new(stages, id);

    stage->fd = open(stage->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (stage->fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? -ENOENT : fail(stage, "open", "", -errno);
    int r = load_fields(stage);
    if (r == 0)
        *ret = take_ptr(stage);
    return r;
}

void stage_close(struct stage *stage) {
    closep(&stage->fd);
    json_object_put(stage->fields);
    free(stage->id);
    free(stage->path);
    free(stage);
}

/* Whoever had it until now may have moved it on. */
bool stage_lock(struct stage *stage) {
    return flock(stage->fd, LOCK_EX | LOCK_NB) == 0 && (!stage->fields || load_fields(stage) == 0);
}

bool stage_is_locked(const struct stage *stage) {
    cleanup(closep) int again = openat(stage->fd, ".", O_RDONLY | O_CLOEXEC);

    return flock(again, LOCK_SH | LOCK_NB) < 0;
}

static int find_directory(const struct stage *stage, struct facts *ret) {
    cleanup(closep) int fd = file_open_resolving(AT_FDCWD, json_text(stage->fields, "directory"),
                                                 O_RDONLY | O_DIRECTORY, RESOLVE_NO_SYMLINKS);

    return fd < 0 ? fd : facts_at(fd, ".", ret) ?: take_fd(fd);
}

/* A device's number may not outlast a reboot, so the inode's has to do. */
static bool is_own_directory(const struct stage *stage, const struct facts *facts) {
    return facts->inode == (uint64_t)json_number(stage->fields, "inode");
}

int stage_open_directory(const struct stage *stage) {
    const char *directory = json_text(stage->fields, "directory");
    struct facts facts = {0};
    cleanup(closep) int fd = find_directory(stage, &facts);

    if (beneath_is_gone(fd))
        return log_error(-ESTALE, "%s is gone, or a link has taken its place; put it back, or discard the stage",
                         directory);
    if (fd < 0)
        return log_error(fd, "cannot open %s: %s", directory, strerror(-fd));
    if (!is_own_directory(stage, &facts))
        return log_error(-ESTALE, "%s is no longer the directory that was staged", directory);
    return take_fd(fd);
}

bool stage_has_directory(const struct stage *stage) {
    struct facts facts = {0};
    cleanup(closep) int fd = find_directory(stage, &facts);

    return fd >= 0 && is_own_directory(stage, &facts);
}

int stage_remove(struct stage *stage) {
    static const char *const parts[] = {STAGE_UPPER, STAGE_WORK, BASELINE, PLAN, DRAFT, FIELDS};
    int r = 0;

    /* Without its baseline, half a stage cannot be committed, even if the disk is too full to say so. */
    unlinkat(stage->fd, BASELINE, 0);
    stage_save(stage, PHASE_REMOVING);
    for (size_t i = 0; r == 0 && i < COUNT_OF(parts); i++)
        if ((r = beneath_remove(stage->fd, parts[i])) < 0)
            fail(stage, "remove", parts[i], r);
    return r ?: rmdir(stage->path) < 0 ? fail(stage, "remove", "", -errno) : 0;
}
