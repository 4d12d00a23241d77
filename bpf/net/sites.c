/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "sites.h"
#include "addresses.h"

SUBPROGRAM __u32 site_grant_as_written(struct site_work *work, const struct host_name *name) {
    const struct agent_settings *agent = work ? settings_of(work->slot) : 0;

    if (!agent || !name)
        return 0;
    work->lookup.goes_upstream = 0;
    lookup_begin(&work->lookup, work->slot);
    name_find(&work->lookup.name, name, 0);
    if (work->on_any_port)
        return work->lookup.name.opens ? work->lookup.name.match.grant : 0;
    return match_name_port(agent->ruleset, work->lookup.name.opens, &work->server);
}

struct completion {
    const struct host_name *name;
    struct host_name *full_name;
    __u64 asked;
    __u16 asked_length, stem;
    __u8 has_dot, differs, in_suffix;
};

static long copy_name(__u32 at, struct completion *completion) {
    __u8 byte = 0, asked = 0;

    read_kernel(&byte, 1, as_number(completion->name->text) + at);
    read_kernel(&asked, 1, completion->asked + at);
    completion->has_dot |= byte == '.';
    completion->differs |= byte != asked;
    host_name_append(completion->full_name, byte);
    return 0;
}

static long copy_suffix(__u32 at, struct completion *completion) {
    __u8 byte = 0;

    read_kernel(&byte, 1, completion->asked + at);
    if (byte == '.' && at >= completion->stem && !completion->in_suffix) {
        completion->in_suffix = 1;
        completion->differs |= at != completion->name->length;
    }
    if (completion->in_suffix && !host_name_append(completion->full_name, byte))
        completion->full_name->odd = 1;
    return 0;
}

static __always_inline const struct learned_address *find_server(const struct site_work *work) {
    struct address_key key = address_key_of(work->slot, work->server.address);

    return address_find(&key);
}

/*
 * Gives the name the search suffix of the latest query that had one and led to the server. Returns 0 if there is
 * none.
 *
 * That query may have been for another short name at the same address. But a name with a dot can be anybody's, and
 * would fit a wildcard once it had the suffix. So such a name is a guess, unless it is the very one that was asked.
 */
SUBPROGRAM int site_complete_name(struct site_work *work, const struct host_name *name) {
    if (!work || !name)
        return 0;
    const struct learned_address *learned = find_server(work);

    work->is_one_word = 0;
    if (!learned || name->odd)
        return 0;
    struct completion completion = {.name = name,
                                    .full_name = &work->full_name,
                                    .asked = as_number(learned->name),
                                    .asked_length = learned->name_length};

    if (learned->searched_length) {
        completion.asked += SEARCHED_NAME_AT;
        completion.asked_length = learned->searched_length;
        completion.stem = learned->searched_stem;
    }
    host_name_clear(&work->full_name);
    bpf_loop(name->length, copy_name, &completion, 0);
    if (completion.has_dot && !completion.differs)
        completion.stem = name->length;
    bpf_loop(completion.asked_length, copy_suffix, &completion, 0);
    work->is_one_word = !completion.has_dot;
    work->is_guess = completion.has_dot && completion.differs;
    return completion.in_suffix;
}

SUBPROGRAM int site_is_latest_name(struct site_work *work, const struct host_name *name) {
    const struct learned_address *learned = work ? find_server(work) : 0;

    if (!learned || !name || learned->name_length != name->length)
        return 0;
    struct completion completion = {.name = name, .full_name = &work->full_name, .asked = as_number(learned->name)};

    host_name_clear(&work->full_name);
    bpf_loop(name->length, copy_name, &completion, 0);
    return !completion.differs;
}
