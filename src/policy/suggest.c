/* Each step proposes entries for what is still refused, and the next judges again with the kernel's matcher. */

#include "policy/suggest.h"

#include <sys/stat.h>

#include "agentmon/address.h"
#include "policy/advice.h"
#include "policy/draft.h"
#include "policy/links.h"
#include "policy/matcher.h"
#include "policy/proposal.h"
#include "policy/ruling.h"
#include "policy/spelling.h"
#include "policy/widening.h"
#include "policy/withheld.h"

/* The work on one scene. */
struct work {
    struct proposal *proposal;
    const struct scene *scene;
    struct policy_place place;
    struct path real_home;
    struct ruleset ruleset;
    __u64 matcher;
    struct adviser adviser;
    const struct attempt **eligible; /* what was allowed, and is not withheld */
    size_t eligible_count;
    const struct attempt **pending; /* those of them that an added entry could allow */
    size_t pending_count;
};

static void work_release(struct work *work) {
    ruleset_release(&work->ruleset);
    adviser_release(&work->adviser);
    free(work->eligible);
    free(work->pending);
}

static struct withholding withholding(const struct work *work, const struct attempt *attempt) {
    return withholding_of(attempt, work->proposal->original, &work->place);
}

/* The record can show that a name leads to what is withheld, where the name alone does not. */
static bool leads_to_withheld(const struct work *work, const struct attempt *attempt) {
    const struct attempts *withheld = &work->scene->withheld;

    for (size_t i = 0; attempt->action == ATTEMPT_RESOLVE && i < withheld->count; i++)
        if (withheld->items[i]->action == ATTEMPT_CONNECT &&
            text_equal(withheld->items[i]->destination.name ?: "", attempt->target))
            return true;
    return false;
}

/* The record has real paths, so a home directory that is a link is known by where it leads. */
static void work_begin(struct work *work, struct proposal *proposal, const struct scene *scene, int root_fd) {
    struct path home = {.text = "/"};

    *work = (struct work){.proposal = proposal, .scene = scene};
    work->place = (struct policy_place){.workdir = scene->workdir, .root_fd = scene->workdir ? root_fd : -1};
    if (scene->home && path_append(&home, scene->home) >= 0 &&
        links_resolve(&(struct link_rules){.root_fd = work->place.root_fd}, &home, &work->real_home))
        work->place.home = work->real_home.text;
    work->adviser = (struct adviser){.place = work->place, .policy = proposal->original};
    for (size_t i = 0; i < scene->allowed.count; i++)
        if (!withholding(work, scene->allowed.items[i]).why && !leads_to_withheld(work, scene->allowed.items[i]))
            *array_append(work->eligible, work->eligible_count) = scene->allowed.items[i];
}

static struct ruling judge(const struct work *work, const struct attempt *attempt) {
    return ruling_on(attempt, work->proposal->current, work->matcher);
}

static int find_pending(struct work *work, struct problem *problem) {
    if (work->matcher && work->proposal->current)
        return 0;
    ruleset_release(&work->ruleset);
    int r = proposal_update(work->proposal, problem);
    if (r >= 0)
        r = policy_compile(work->proposal->current, &work->place, &work->ruleset, problem);
    if (r < 0)
        return r;

    work->matcher = matcher_prepare(&work->ruleset);
    free(take_ptr(work->pending));
    work->pending_count = 0;
    for (size_t i = 0; i < work->eligible_count; i++) {
        struct ruling ruling = judge(work, work->eligible[i]);

        if (ruling_is_unlisted(ruling) || ruling.allowed_at == TIER_LIVE)
            *array_append(work->pending, work->pending_count) = work->eligible[i];
    }
    return 0;
}

/* A library that cannot be written need only be readable. */
static enum rule_list list_for(const struct work *work, const struct attempt *attempt) {
    if (attempt->action == ATTEMPT_MAP &&
        !(match_path(work->matcher, attempt->path) & GRANT(ACCESS_WRITE, TIER_PRACTICE)))
        return LIST_READ;
    return attempt_list(attempt);
}

/* A preset of tools is proposed for its programs, not for a file that it happens to read. */
static bool calls_for(const struct catalog_entry *entry, const struct attempt *attempt) {
    bool fits = text_equal(entry->name, "base") || attempt->action == ATTEMPT_EXEC ||
                (entry->kind == PRESET_SERVICE && attempt->action == ATTEMPT_CONNECT);

    return fits && attempt->action != ATTEMPT_MAP && catalog_entry_allows(entry, attempt);
}

static int propose_presets(struct work *work, struct problem *problem) {
    const struct catalog *catalog = adviser_catalog(&work->adviser);
    int r = 0;

    for (size_t i = 0; r >= 0 && i < catalog->count; i++) {
        const struct catalog_entry *entry = &catalog->entries[i];
        size_t at = 0;

        while (at < work->pending_count && !calls_for(entry, work->pending[at]))
            at++;
        if (at == work->pending_count || withheld_by_routes(entry->policy, work->proposal->original))
            continue;
        proposal_add(work->proposal, "use", entry->name);
        proposal_note(work->proposal, "widened: use has the whole preset %s, for %s " QUOTED, entry->name,
                      attempt_action_name(work->pending[at]->action), work->pending[at]->target);
        r = find_pending(work, problem);
    }
    return r;
}

/* One pending attempt: the entry for its whole group, and the one for just it, which is NULL if there may be none. */
struct candidate {
    const struct attempt *attempt;
    char *wide, *narrow;
    unsigned quorum;
};

static int compare_candidates(const void *first, const void *second) {
    const struct candidate *a = first, *b = second;

    return strcmp(a->wide, b->wide) ?: strcmp(a->attempt->target, b->attempt->target);
}

struct step {
    widening_finder *widen; /* NULL where an entry has no path */
    enum rule_list list;
    bool skips_lookups;
};

static bool find_candidate(const struct work *work, const struct step *step, const struct attempt *attempt,
                           struct candidate *ret) {
    struct widening widening = {0};

    if (list_for(work, attempt) != step->list || (step->skips_lookups && attempt->action == ATTEMPT_RESOLVE))
        return false;
    if (!step->widen) {
        *ret = (struct candidate){attempt, advice_entry(attempt, &work->place), advice_entry(attempt, &work->place), 1};
        return true;
    }
    if (!step->widen(attempt->path, step->list, &work->place, &widening))
        return false;
    cleanup(freep) char *path = widening.path;
    *ret = (struct candidate){attempt, (widening.is_prefix ? spell_prefix : spell_path)(path, &work->place),
                              .quorum = widening.quorum};
    if (ret->wide && !widening_objection(attempt->path, step->list, &work->place))
        ret->narrow = spell_path(attempt->path, &work->place);
    return ret->wide;
}

static bool is_directory(const struct work *work, const char *path) {
    struct stat status;

    return path && fstatat(work->place.root_fd, path + 1, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

static bool is_on_loopback(const struct attempt *attempt) {
    struct endpoint endpoint = attempt_endpoint(attempt);

    return attempt->action == ATTEMPT_CONNECT && !attempt->destination.name && address_is_loopback(&endpoint);
}

static void propose_narrow(struct work *work, const char *key, const struct candidate *candidate) {
    proposal_add(work->proposal, key, candidate->narrow);
    if (is_directory(work, candidate->attempt->path))
        proposal_note(work->proposal, "widened: %s has " QUOTED ", which covers all that lies in that directory", key,
                      candidate->narrow);
    if (is_on_loopback(candidate->attempt))
        proposal_note(work->proposal,
                      "warning: " QUOTED " is served outside the agent; take it out if that runs commands for clients",
                      candidate->narrow);
}

static bool repeats(const struct candidate *group, size_t index) {
    return index > 0 && text_equal(group[index].attempt->target, group[index - 1].attempt->target);
}

/* Proposes a group's wide entry if it has its quorum, was seen itself, or holds a path that can have no entry. */
static void propose_group(struct work *work, const char *key, const struct candidate *group, size_t count) {
    size_t distinct = 0;
    bool was_seen = false, lacks_narrow = false;

    for (size_t i = 0; i < count; i++) {
        distinct += !repeats(group, i);
        was_seen |= text_equal(group[i].narrow ?: "", group->wide);
        lacks_narrow |= !group[i].narrow;
    }
    if (group->quorum == ONLY_IF_SEEN && (!was_seen || distinct == 1))
        return;
    if (was_seen ? distinct > 1 : lacks_narrow || distinct >= group->quorum) {
        proposal_add(work->proposal, key, group->wide);
        proposal_note(work->proposal, "widened: %s has " QUOTED ", for %zu %s " QUOTED, key, group->wide, distinct,
                      distinct == 1 ? "path," : "paths such as", group[count - 1].attempt->target);
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (!repeats(group, i))
            propose_narrow(work, key, &group[i]);
}

static void propose_entries(struct work *work, const struct step *step) {
    cleanup(freep) struct candidate *all = must(calloc(work->pending_count + 1, sizeof(*all)));
    size_t count = 0;

    for (size_t i = 0; i < work->pending_count; i++)
        count += find_candidate(work, step, work->pending[i], &all[count]);
    qsort(all, count, sizeof(*all), compare_candidates);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && text_equal(all[end].wide, all[first].wide);)
            end++;
        propose_group(work, rule_list_name(step->list), all + first, end - first);
    }
    for (size_t i = 0; i < count; i++) {
        free(all[i].wide);
        free(all[i].narrow);
    }
}

/* Otherwise the next try would cost a tier. */
static int propose_quiet(struct work *work, const struct attempts *attempts, struct problem *problem) {
    int r = 0;

    for (size_t i = 0; r >= 0 && i < attempts->count; i++) {
        const struct attempt *attempt = attempts->items[i];

        if (attempt_list(attempt) != LIST_DESTINATIONS || !ruling_is_unlisted(judge(work, attempt)))
            continue;
        struct withholding withheld = withholding(work, attempt);
        cleanup(freep) char *entry = withheld.is_dispensable ? advice_quiet_entry(attempt, &work->place) : NULL;
        if (!entry)
            continue;
        proposal_add_quiet(work->proposal, entry);
        proposal_note(work->proposal, "made quiet: " QUOTED " stays refused, since it %s", entry, withheld.why);
        r = find_pending(work, problem);
    }
    return r;
}

static int propose(struct work *work, struct problem *problem) {
    /* Writing and running include reading, and a connection includes its lookup. */
    static const struct step steps[] = {
        {widen_to_tool_directory, .list = LIST_WRITE},
        {widen_to_siblings, .list = LIST_WRITE},
        {widen_to_root, .list = LIST_WRITE},
        {widen_past_number, .list = LIST_PROGRAMS},
        {widen_to_root, .list = LIST_PROGRAMS},
        {widen_to_tool_directory, .list = LIST_READ},
        {widen_to_root, .list = LIST_READ},
        {.list = LIST_DESTINATIONS, .skips_lookups = true},
        {.list = LIST_DESTINATIONS},
        {.list = LIST_LISTEN},
    };

    int r = find_pending(work, problem);
    if (r >= 0 && work->pending_count > 0)
        r = propose_presets(work, problem);
    for (size_t i = 0; r >= 0 && i < COUNT_OF(steps); i++) {
        propose_entries(work, &steps[i]);
        r = find_pending(work, problem);
    }
    if (r >= 0)
        r = propose_quiet(work, &work->scene->withheld, problem);
    return r < 0 ? r : propose_quiet(work, &work->scene->allowed, problem);
}

static void list_omissions(const struct work *work, const struct attempts *attempts, struct suggestion *suggestion) {
    for (size_t i = 0; i < attempts->count; i++) {
        const struct attempt *attempt = attempts->items[i];
        struct ruling ruling = judge(work, attempt);

        if (ruling.allowed_at <= TIER_LEASHED || ruling.reason == REASON_QUIET)
            continue;
        const char *why = advice_objection(&work->adviser, attempt);
        if (!why && !ruling_is_unlisted(ruling) && ruling.allowed_at == TIER_NONE)
            why = "is refused whatever allows it, by never, readOnly, tripwires, environment or a guard";
        problem_write(array_append(suggestion->omissions, suggestion->omission_count), NOWHERE, "%s " QUOTED ": it %s",
                      attempt_action_name(attempt->action), attempt->target, why ?: "leads to what is withheld");
    }
}

int policy_suggest(const char *text, size_t size, const struct evidence *evidence, int root_fd, struct suggestion *ret,
                   struct problem *problem) {
    cleanup(proposal_release) struct proposal proposal = {0};
    cleanup(suggestion_release) struct suggestion suggestion = {0};

    /* Twice, since what one scene makes writable, an earlier one may have mapped as a library. */
    int r = proposal_open(text, size, &proposal, problem);
    /* Under the starting policy's name, `policy apply` would switch every other agent that started from the same. */
    if (r >= 0 && evidence->policy_name && name_is_valid(evidence->policy_name))
        json_set_text(draft_map(proposal.draft, "metadata"), "name", evidence->policy_name);
    for (int pass = 1; pass <= 2; pass++)
        for (size_t i = 0; r >= 0 && i < evidence->scene_count; i++) {
            const struct scene *scene = &evidence->scenes[i];
            cleanup(work_release) struct work work = {0};

            if (scene->allowed.count + scene->withheld.count == 0)
                continue;
            work_begin(&work, &proposal, scene, root_fd);
            r = propose(&work, problem);
            if (r >= 0 && pass == 2) {
                list_omissions(&work, &scene->withheld, &suggestion);
                list_omissions(&work, &scene->allowed, &suggestion);
            }
        }
    if (r >= 0)
        r = proposal_finish(&proposal, evidence->peak_connects, evidence->peak_execs, &suggestion.text, problem);
    if (r < 0)
        return r;
    suggestion.notes = take_ptr(proposal.notes);
    suggestion.note_count = proposal.note_count;
    *ret = take_value(suggestion, (struct suggestion){0});
    return 0;
}

void suggestion_release(struct suggestion *suggestion) {
    free(suggestion->text);
    free(suggestion->notes);
    free(suggestion->omissions);
}
