#include "policy/evidence.h"

#include <sys/param.h>

#include "record/parsed.h"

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
    return text && *text == '/' ? must(strdup(text)) : NULL;
}

static size_t find_scene(struct evidence *evidence, json_object *start) {
    cleanup(freep) char *workdir = copy_directory(json_text(start, "workdir"));
    cleanup(freep) char *home = copy_directory(json_text(start, "home"));

    for (size_t i = 0; i < evidence->scene_count; i++)
        if (text_equal(evidence->scenes[i].workdir ?: "", workdir ?: "") &&
            text_equal(evidence->scenes[i].home ?: "", home ?: ""))
            return i;
    *array_append(evidence->scenes, evidence->scene_count) =
        (struct scene){take_ptr(workdir), take_ptr(home), .allowed.seen.compare = compare_attempts,
                       .withheld.seen.compare = compare_attempts};
    return evidence->scene_count - 1;
}

static struct actor *find_actor(struct evidence *evidence, json_object *line) {
    const char *name = text_or(line, "agent", "");

    for (size_t i = 0; i < evidence->actor_count; i++)
        if (text_equal(evidence->actors[i].name, name))
            return &evidence->actors[i];

    struct actor *actor = array_append(evidence->actors, evidence->actor_count);
    actor->name = must(strdup(name));
    actor->scene = find_scene(evidence, line);
    return actor;
}

static void count_rates(struct evidence *evidence, struct actor *actor, json_object *decision) {
    const char *time = text_or(decision, "time", "");
    uint64_t count = MIN(MAX(json_number(decision, "count"), 1), UINT32_MAX);

    if (strncmp(actor->minute, time, strlen(MINUTE_TEXT)) < 0) {
        snprintf(actor->minute, sizeof(actor->minute), "%s", time);
        actor->connects = actor->execs = 0;
    }
    if (field_is(decision, "action", "connect") || field_is(decision, "action", "request"))
        actor->connects += count;
    if (field_is(decision, "action", "exec") && !json_flag(decision, "mapping"))
        actor->execs += count;
    evidence->peak_connects = MAX(evidence->peak_connects, actor->connects);
    evidence->peak_execs = MAX(evidence->peak_execs, actor->execs);
}

/* The record has /proc/PID where a rule has /proc/self. The guards let a process write only its own. */
static void name_own_process(json_object *decision) {
    const char *pid = text_after(text_or(decision, "target", ""), "/proc/");
    char *rest;

    if (!pid || *pid < '1' || *pid > '9')
        return;
    if (strtoll(pid, &rest, 10) == json_number(decision, "pid") || field_is(decision, "action", "write")) {
        cleanup(freep) char *target = format("/proc/self%s", rest);
        json_set_text(decision, "target", target);
    }
}

static void add_attempt(struct evidence *evidence, struct attempts *attempts, json_object *decision) {
    cleanup(freep) struct attempt *attempt = allocate(struct attempt);
    struct problem problem;

    name_own_process(decision);
    if (attempt_of_decision(decision, attempt, &problem) < 0) {
        evidence->unusable++;
        return;
    }
    free(take_ptr(attempt->called)); /* the record has only the real path */
    if (set_add(&attempts->seen, attempt))
        attempt_release(attempt);
    else
        *array_append(attempts->items, attempts->count) = take_ptr(attempt);
}

static void add_allowed(struct evidence *evidence, json_object *decision) {
    struct actor *actor = find_actor(evidence, decision);

    evidence->allowed++;
    evidence->learned += field_is(decision, "reason", "learn");
    evidence->saw_live |= field_is(decision, "tier", "live");
    count_rates(evidence, actor, decision);
    /* Learning opens no route, so the policy has every request that passed. The cluster's zone needs no rule. */
    if (!field_is(decision, "action", "request") && !field_is(decision, "reason", "cluster-zone"))
        add_attempt(evidence, &evidence->scenes[actor->scene].allowed, decision);
}

static void add_refused(struct evidence *evidence, json_object *decision) {
    if (!field_is(decision, "reason", "withheld") && !field_is(decision, "reason", "secret") &&
        !field_is(decision, "reason", "protected")) {
        evidence->refused++;
        return;
    }
    size_t scene = find_actor(evidence, decision)->scene;
    add_attempt(evidence, &evidence->scenes[scene].withheld, decision);
}

void evidence_add(struct evidence *evidence, json_object *line) {
    if (!evidence->policy_name && json_text(line, "workload"))
        evidence->policy_name =
            policy_name_for(json_text(line, "workspace") ?: DEFAULT_WORKSPACE, json_text(line, "workload"));
    if (field_is(line, "type", "agent") && field_is(line, "event", "start"))
        find_actor(evidence, line)->scene = find_scene(evidence, line);
    else if (field_is(line, "type", "decision") && field_is(line, "verdict", "allow"))
        add_allowed(evidence, line);
    else if (field_is(line, "type", "decision"))
        add_refused(evidence, line);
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
