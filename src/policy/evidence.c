#include "policy/evidence.h"

#include <sys/param.h>

#define MINUTE_TEXT "2026-03-01T09:30"

/* The latest agent of one name. */
struct actor {
    char *name;
    size_t scene;
    char minute[sizeof(MINUTE_TEXT)];
    uint64_t connects, execs;
};

static int compare_attempts(const void *first, const void *second) {
    const struct attempt *a = first, *b = second;

    return a->action != b->action ? (int)a->action - (int)b->action : strcmp(a->target, b->target);
}

static char *copy_directory(const char *text) {
    return text && *text == '/' ? text_copy(text) : NULL;
}

static size_t find_scene(struct evidence *evidence, const struct entry *start) {
    cleanup(freep) char *workdir = copy_directory(start->workdir);
    cleanup(freep) char *home = copy_directory(start->home);

    for (size_t i = 0; i < evidence->scene_count; i++)
        if (text_equal(evidence->scenes[i].workdir ?: "", workdir ?: "") &&
            text_equal(evidence->scenes[i].home ?: "", home ?: ""))
            return i;
    *array_append(evidence->scenes, evidence->scene_count) =
        (struct scene){take_ptr(workdir), take_ptr(home), .allowed.seen.compare = compare_attempts,
                       .withheld.seen.compare = compare_attempts};
    return evidence->scene_count - 1;
}

static struct actor *find_actor(struct evidence *evidence, const struct entry *entry) {
    const char *name = entry->agent ?: "";

    for (size_t i = 0; i < evidence->actor_count; i++)
        if (text_equal(evidence->actors[i].name, name))
            return &evidence->actors[i];

    struct actor *actor = array_append(evidence->actors, evidence->actor_count);
    actor->name = text_copy(name);
    actor->scene = find_scene(evidence, entry);
    return actor;
}

static void count_rates(struct evidence *evidence, struct actor *actor, const struct entry *decision) {
    const char *time = decision->time ?: "";
    uint64_t count = MIN(MAX(decision->count, 1), UINT32_MAX);

    if (strncmp(actor->minute, time, strlen(MINUTE_TEXT)) < 0) {
        snprintf(actor->minute, sizeof(actor->minute), "%s", time);
        actor->connects = actor->execs = 0;
    }
    if (decision->action == ACTION_CONNECT || decision->action == ACTION_REQUEST)
        actor->connects += count;
    if (decision->action == ACTION_EXEC && !decision->mapping)
        actor->execs += count;
    evidence->peak_connects = MAX(evidence->peak_connects, actor->connects);
    evidence->peak_execs = MAX(evidence->peak_execs, actor->execs);
}

/*
 * The record has /proc/PID where a rule has /proc/self. The guards let a process write only its own. Returns the
 * target as a rule has it, for the caller to free, or NULL if that is the same.
 */
static char *name_own_process(const struct entry *decision) {
    const char *pid = text_after(decision->target ?: "", "/proc/");
    char *rest;

    if (!pid || *pid < '1' || *pid > '9')
        return NULL;
    return strtoll(pid, &rest, 10) == decision->pid || decision->action == ACTION_WRITE ? format("/proc/self%s", rest)
                                                                                        : NULL;
}

static void add_attempt(struct evidence *evidence, struct attempts *attempts, const struct entry *decision) {
    cleanup(freep) struct attempt *attempt = allocate(struct attempt);
    cleanup(freep) char *own = name_own_process(decision);
    struct entry renamed = *decision;
    struct problem problem;

    renamed.target = own ?: decision->target;
    if (attempt_of_decision(&renamed, attempt, &problem) < 0) {
        evidence->unusable++;
        return;
    }
    free(take_ptr(attempt->called)); /* the record has only the real path */
    if (set_add(&attempts->seen, attempt))
        attempt_release(attempt);
    else
        *array_append(attempts->items, attempts->count) = take_ptr(attempt);
}

static void add_allowed(struct evidence *evidence, const struct entry *decision) {
    struct actor *actor = find_actor(evidence, decision);

    evidence->allowed++;
    evidence->learned += reason_from_name(decision->reason) == REASON_LEARN;
    evidence->saw_live |= decision->tier == TIER_LIVE;
    count_rates(evidence, actor, decision);
    /* Learning opens no route, so the policy has every request that passed. The cluster's zone needs no rule. */
    if (decision->action != ACTION_REQUEST && reason_from_name(decision->reason) != REASON_CLUSTER_ZONE)
        add_attempt(evidence, &evidence->scenes[actor->scene].allowed, decision);
}

static void add_refused(struct evidence *evidence, const struct entry *decision) {
    unsigned reason = reason_from_name(decision->reason);

    if (reason != REASON_WITHHELD && reason != REASON_SECRET && reason != REASON_PROTECTED) {
        evidence->refused++;
        return;
    }
    size_t scene = find_actor(evidence, decision)->scene;
    add_attempt(evidence, &evidence->scenes[scene].withheld, decision);
}

void evidence_add(struct evidence *evidence, const struct entry *entry) {
    if (!evidence->policy_name && entry->workload)
        evidence->policy_name = policy_name_for(entry->workspace ?: DEFAULT_WORKSPACE, entry->workload);
    if (entry_is(entry, ENTRY_AGENT, "start"))
        find_actor(evidence, entry)->scene = find_scene(evidence, entry);
    else if (entry->type == ENTRY_DECISION && entry->verdict == VERDICT_ALLOW)
        add_allowed(evidence, entry);
    else if (entry->type == ENTRY_DECISION)
        add_refused(evidence, entry);
}

static void attempts_release(struct attempts *attempts) {
    set_release(&attempts->seen);
    for (size_t i = 0; i < attempts->count; i++) {
        attempt_release(attempts->items[i]);
        free(attempts->items[i]);
    }
    free(attempts->items);
}

void evidence_release(struct evidence *evidence) {
    for (size_t i = 0; i < evidence->scene_count; i++) {
        struct scene *scene = &evidence->scenes[i];

        attempts_release(&scene->allowed);
        attempts_release(&scene->withheld);
        free(scene->workdir);
        free(scene->home);
    }
    for (size_t i = 0; i < evidence->actor_count; i++)
        free(evidence->actors[i].name);
    free(evidence->policy_name);
    free(evidence->scenes);
    free(evidence->actors);
}
