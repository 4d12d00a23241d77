/*
 * Usage, as root in an empty directory: stage-trials TRIAL FIRST_SEED LAST_SEED
 *
 * For each seed, makes a random tree, edits it at random through a real overlay, and commits that. All trials but
 * `edits` do so once for each step of the commit, and interfere at that step.
 */

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "stage/commit.h"
#include "stage/layers.h"
#include "stage/overlay.h"
#include "stage_trees.h"

#define FIRST_EDITS 60
#define STAGED_EDITS 30
#define MARK "meanwhile"

static struct {
    char *home, *real, *stages;
    unsigned seed;
    int step, steps_left; /* until `interfere` is called */
    void (*interfere)(void);
    char *id, *original, *expected;
    unsigned changes, marks;
} trial;

void give_up(const char *condition, const char *file, int line) {
    printf("seed %u, step %d: %s:%d: not so: %s\n", trial.seed, trial.step, file, line, condition);
    exit(1);
}

/* An overlay parts the names that a file had before, so a tree with such files is compared without its links. */
static bool has_old_links(void) {
    return trial.seed % 4 == 0;
}

static void require_tree(const char *root, const char *expected) {
    cleanup(freep) char *actual = describe_tree(root, !has_old_links());

    if (!text_equal(actual, expected))
        printf("at first:\n%s\nexpected:\n%s\nfound:\n%s\n", trial.original, expected, actual);
    REQUIRE(text_equal(actual, expected));
}

static void make_tree(const char *root) {
    REQUIRE(directory_remove(root) == 0 && mkdir(root, 0755) == 0 && chdir(root) == 0);
    edit_at_random(trial.seed, FIRST_EDITS, has_old_links());
    REQUIRE(chdir(trial.home) == 0);
}

static int in_child(void (*work)(void)) {
    int status;
    pid_t child = fork();

    if (child == 0) {
        work();
        _exit(0);
    }
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static struct stage *open_stage(void) {
    struct stage *stage = NULL;

    REQUIRE(stage_open(trial.stages, trial.id, &stage) == 0 && stage_lock(stage));
    return stage;
}

static void play_agent(void) {
    cleanup(stage_closep) struct stage *stage = open_stage();
    cleanup(fclosep) FILE *seen = must(fopen("seen", "w"));

    REQUIRE(chdir(trial.real) == 0 && overlay_enter(stage) == 0);
    edit_at_random(~trial.seed, STAGED_EDITS, true);
    cleanup(freep) char *view = describe_tree(".", !has_old_links());
    fputs(view, seen);
}

static void set_up(void) {
    struct stage *stage = NULL;

    free(trial.id), free(trial.original), free(trial.expected);
    REQUIRE(directory_remove(trial.stages) == 0);
    make_tree(trial.real);
    trial.original = describe_tree(trial.real, !has_old_links());
    cleanup(closep) int real = open(trial.real, O_RDONLY);
    REQUIRE(stage_create(trial.stages, trial.real, real, &stage) == 0);
    trial.id = text_copy(stage->id);
    stage_close(stage);
    REQUIRE(in_child(play_agent) == 0 && file_read("seen", 1 << 20, &trial.expected, NULL) == 0);
    require_tree(trial.real, trial.original);
}

static void on_step(void) {
    if (trial.steps_left-- == 0)
        trial.interfere();
}

static void interfere_with(void (*interfere)(void)) {
    trial.interfere = interfere;
    trial.steps_left = interfere ? trial.step : -1;
}

/* Begins or resumes, as `stage commit` does. Gives the phase that the stage is left in. */
static enum phase commit(void) {
    cleanup(stage_closep) struct stage *stage = open_stage();
    cleanup(closep) int real = stage_open_directory(stage);
    cleanup(layers_release) struct layers layers = {.real = -1, .upper = -1};
    cleanup(changes_release) struct changes changes = {0};
    struct commit commit = {stage, real, on_step};

    if (stage->phase > PHASE_PREPARING) {
        commit_resume(&commit);
    } else {
        REQUIRE(commit_undo(&commit) == 0 && layers_open(stage, false, &layers) == 0);
        REQUIRE(changes_find(&layers, &changes) == 0 && changes_count_conflicts(&changes) == 0);
        trial.changes += changes.count;
        commit_begin(&commit, &changes);
    }
    return stage->phase;
}

/* Each trial gives whether the commit had as many steps as `trial.step`. */
static bool try_edits(void) {
    interfere_with(NULL);
    REQUIRE(commit() == PHASE_COMMITTED);
    require_tree(trial.real, trial.expected);
    return false;
}

static void die(void) {
    raise(SIGKILL);
}

static void commit_and_die(void) {
    interfere_with(die);
    commit();
}

static bool crash(void) {
    int status = in_child(commit_and_die);

    REQUIRE(status == 0 || status == SIGKILL);
    return status == SIGKILL;
}

/* The commit that resumes is killed too, if it lasts as long. */
static bool try_crash(void) {
    bool has_crashed = crash();

    if (has_crashed)
        crash();
    try_edits();
    return has_crashed;
}

/* What a discard does first. The stage is as good as new afterwards. */
static bool try_undo(void) {
    crash();
    struct stage *stage = open_stage();
    cleanup(closep) int real = stage_open_directory(stage);
    bool can_undo = stage->phase < PHASE_PUTTING;

    if (can_undo) {
        REQUIRE(commit_undo(&(struct commit){.stage = stage, .real = real}) == 0 && stage->phase == PHASE_OPEN);
        require_tree(trial.real, trial.original);
    }
    stage_close(stage);
    try_edits();
    return can_undo;
}

/* Each directory at the top gives way to a link to its twin outside. At odd steps, so does the commit's own. */
static void plant_links(void) {
    struct dirent **entries;
    int count = scandir(trial.real, &entries, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        cleanup(freep) struct dirent *entry = entries[i];
        bool is_scratch = text_after(entry->d_name, ".agentmon-commit-");
        cleanup(freep) char *path = path_join(trial.real, entry->d_name), *away = format("%s.away", path);
        cleanup(freep) char *twin = format("../outside/%s", is_scratch ? "." : entry->d_name);

        if (entry->d_type == DT_DIR && (is_scratch ? trial.step % 2 : entry->d_name[0] != '.'))
            REQUIRE(rename(path, away) == 0 && symlink(twin, path) == 0);
    }
    free(entries);
}

static bool try_links(void) {
    make_tree("outside");
    interfere_with(plant_links);
    commit();
    require_tree("outside", trial.original);
    return trial.steps_left < 0;
}

static int mark_file(const char *path, const struct stat *info, int type, struct FTW *position) {
    (void)type, (void)position;
    if (S_ISREG(info->st_mode) && info->st_nlink == 1 && !strstr(path, ".agentmon-commit-")) {
        cleanup(closep) int fd = open(path, O_WRONLY | O_APPEND);

        REQUIRE(dprintf(fd, MARK) > 0);
        trial.marks++;
    }
    return 0;
}

static void mark_files(void) {
    REQUIRE(nftw(trial.real, mark_file, 8, FTW_PHYS) == 0);
}

/* Someone writes to every file. Either the commit is over for that file, or it is undone. */
static bool try_writes(void) {
    trial.marks = 0;
    interfere_with(mark_files);
    enum phase phase = commit();
    cleanup(freep) char *found = describe_tree(trial.real, !has_old_links());

    for (char *mark; (mark = strstr(found, MARK)); trial.marks--)
        memmove(mark, mark + strlen(MARK), strlen(mark + strlen(MARK)) + 1);
    REQUIRE(trial.marks == 0);
    REQUIRE(phase == PHASE_OPEN || phase == PHASE_COMMITTED);
    REQUIRE(text_equal(found, phase == PHASE_OPEN ? trial.original : trial.expected));
    return trial.steps_left < 0;
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        bool (*run)(void);
    } trials[] = {
        {"edits", try_edits}, {"crash", try_crash}, {"undo", try_undo}, {"links", try_links}, {"writes", try_writes},
    };
    bool (*run)(void) = NULL;
    unsigned commits = 0;

    for (size_t i = 0; count == 4 && i < COUNT_OF(trials); i++)
        if (text_equal(arguments[1], trials[i].name))
            run = trials[i].run;
    REQUIRE(run);
    trial.home = must(getcwd(NULL, 0));
    trial.real = path_join(trial.home, "real");
    trial.stages = path_join(trial.home, "stages");
    for (trial.seed = strtoul(arguments[2], NULL, 10); trial.seed <= strtoul(arguments[3], NULL, 10); trial.seed++) {
        trial.step = -1;
        do {
            trial.step++, commits++;
            set_up();
        } while (run());
    }
    REQUIRE(trial.changes > 0);
    printf("%s: %u commits of %u changes\n", arguments[1], commits, trial.changes);
    return 0;
}
