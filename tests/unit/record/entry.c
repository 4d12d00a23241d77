#include "record/entry.h"

#include <criterion/criterion.h>

#include "base/memory.h"
#include "record/prefilter.h"

#define IDENTITY "'workspace':'w','workload':'l','agent':'a','policy':'p','run':'1f','tags':{'k':'v'},"
#define REQUEST                                                                                                        \
    "'target':'POST r/x','request':'r1','route':'r','method':'POST','path':'/x','query':'q','upstream':'u',"           \
    "'tool':'t','tools':['t','s'],'toolCount':65,'arguments':['{}'],'credential':'c','trace':'ab',"                    \
    "'redacted':['key'],'secrets':['pem'],'bytes':0,"

/* As the daemon has always written them, from `type` on but without `node`, and with single quotes. */
static const char *const golden[] = {
    "'decision'," IDENTITY "'tier':'live','action':'exec','target':'/bin/sh','mapping':true,'arguments':['sh',''],"
    "'argumentsCut':true,'verdict':'allow','reason':'listed','allowedAt':'practice','count':2,'pid':7,'parentPid':6,"
    "'program':'/bin/x','signal':true",
    "'decision','agent':null,'tier':'practice','action':'connect','target':'10.0.0.1:1','suffix':'s','protocol':'tcp',"
    "'peer':'::1','name':'n','query':'q','guard':'bpf','verdict':'deny','reason':'guard','allowedAt':null,'count':1,"
    "'pid':0,'program':null",
    "'decision'," IDENTITY "'tier':'live','action':'request'," REQUEST "'verdict':'allow','reason':'approved',"
    "'allowedAt':'live','count':1,'pid':0,'program':null,'approvedBy':'ann'",
    "'result'," IDENTITY "'target':'GET r/','request':'r1','status':200,'received':0,'micros':9,'scrubbed':true",
    "'result'," IDENTITY "'target':'GET r/','request':'r1','error':'cut','reason':null",
    "'approval'," IDENTITY "'event':'denied'," REQUEST "'by':'ann','reason':null",
    "'approval'," IDENTITY "'event':'asked','target':'GET r/','request':'r1','bytes':3",
    "'agent'," IDENTITY "'event':'start','tier':'leashed','granted':'live','policyHash':'h','cgroup':'/c',"
    "'source':'pod:u','podUID':'u','image':null,'workdir':null,'home':null,'by':'daemon','reason':'r'",
    "'agent'," IDENTITY "'event':'end','tier':'live','granted':'live','policyHash':'h','cgroup':'/c','source':null,"
    "'workdir':'/w','home':'/h','by':'ann'",
    "'learn'," IDENTITY "'event':'start','seconds':0,'by':'ann','reason':null",
    "'loss'," IDENTITY "'count':3",
    "'loss','count':3",
    "'unconfined'," IDENTITY "'source':'docker:x','cgroup':null,'since':'t','reason':'r'",
    "'tier','workspace':'w','workload':'l','agent':'a','run':'1f','tags':{'k':'v'},'from':'live','to':'practice',"
    "'by':'kernel','reason':'r','until':'t','incident':'7'",
    "'tier','workspace':'w','workload':'l','agent':null,'from':'practice','to':'live','by':'ann','reason':null",
    "'note','workspace':'w','workload':'l','agent':'a','run':'1f','tags':{'k':'v'},'claim':true,'kind':'test',"
    "'text':'t','origin':'inside','by':null,'through':'ann'",
    "'stage','workspace':'w','workload':'l','agent':'a','run':'1f','event':'commit','id':'i','directory':'/d',"
    "'changes':0,'overwrite':false,'by':'ann','reason':'r'",
    "'incident','workspace':'w','id':'7','event':'open','trigger':'swarm','pattern':'p','agents':[]",
    "'incident','workspace':'w','id':'7','event':'share','trigger':'swarm','pattern':'p','earlierId':'6'",
    "'ack','workspace':'w','id':'7','by':'ann'",
    "'lockdown','workspace':'*','event':'freeze','by':'ann','reason':'r','pods':true",
    "'policy','policy':'p','policyHash':'h','count':0,'by':'ann','reason':null",
    "'credential','credential':'c','event':'revoke','by':'ann','reason':null",
    "'drill','workspace':'d','policy':'p','policyHash':'h','tier':'live','by':'ann','result':'failed','partial':false,"
    "'probes':1,'computed':2,'contained':3,'escaped':4,'allowedByPolicy':5,'inconclusive':6,'drifted':0,'repeat':8,"
    "'gapPercent':9,'escapes':['a'],'misconfigured':[],'worsened':['b','c']",
    "'daemon','event':'outage','version':'1','reason':'down','since':'t','seconds':0",
    "'daemon','event':'reload','version':'1','by':'ann','file':'/f'",
    "'daemon','event':'reload-refused','version':'1','by':'ann','reason':'r'",
    "'daemon','event':'repair','version':'1','bytes':12",
    "'checkpoint','through':9,'hash':'h'",
    "'prune','through':9,'segments':1,'bytes':0,'reason':'age','kept':2,'keptHash':'h','keptChanged':true",
};

/* Returns the entry as a line, for the caller to free. */
static char *spell(const struct entry *entry) {
    cleanup(fields_release) struct fields fields = {0};

    fields_text(&fields, "type", entry_type_name(entry->type));
    entry_write(entry, &fields);
    fields_enclose(&fields);
    return format("%.*s\n", (int)fields.size, fields.text);
}

static struct entry parse(const char *text) {
    return entry_parse((struct line){text, strlen(text)});
}

static char *golden_line(size_t index) {
    char *text = format("{'type':%s}\n", golden[index]);

    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return text;
}

Test(entry, each_type_is_written_byte_for_byte_as_it_always_was) {
    bool is_seen[ENTRY_TYPE_COUNT] = {[ENTRY_UNKNOWN] = true};

    for (size_t i = 0; i < COUNT_OF(golden); i++) {
        cleanup(freep) char *text = golden_line(i);
        scoped_entry entry = parse(text);
        cleanup(freep) char *again = spell(&entry);

        cr_expect_str_eq(again, text);
        cr_expect_eq(prefilter_type((struct line){text, strlen(text)}), entry.type);
        is_seen[entry.type] = true;
    }
    for (enum entry_type type = 0; type < ENTRY_TYPE_COUNT; type++)
        cr_expect(is_seen[type], "%s has no golden line", entry_type_name(type));
}

static const char *const some_texts[] = {"", "plain", "\"\\/", "\n\x1b\x7f", "grüß \xe2\x80\xa8 🙂"};

static bool are_equal_lists(const struct text_list *a, const struct text_list *b) {
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (!text_equal(text_list_at(a, i), text_list_at(b, i)))
            return false;
    return a->count == b->count;
}

#define BELOW(bound) (rand_r(&seed) % (bound))
#define DRAW_TEXT BELOW(4) ? some_texts[BELOW(COUNT_OF(some_texts))] : NULL
#define DRAW_NUMBER BELOW(4) ? (int64_t)rand_r(&seed) << BELOW(32) : 0
#define DRAW_OPTIONAL                                                                                                  \
    BELOW(2) ? OPTIONAL(BELOW(3)) : (struct optional) {                                                                \
        0                                                                                                              \
    }
#define DRAW_FLAG BELOW(2)
#define DRAW_TEXTS text_list_of((char *const *)some_texts, BELOW(COUNT_OF(some_texts) + 1))
#define DRAW_TAGS ((struct entry_tags){.spelled = BELOW(2) ? "{\"k\":\"v\"}" : NULL})
#define DRAW_TYPE (1 + BELOW(ENTRY_TYPE_COUNT - 1))
#define DRAW_TIER BELOW(TIER_NONE + 1)
#define DRAW_ACTION (1 + BELOW(ACTION_LISTEN))
#define DRAW_VERDICT (VERDICT_ALLOW + BELOW(2))
#define AS_DRAW(kind, member, spelling) written.member = DRAW_##kind;

#define SAME_TEXT(a, b) ((a) == (b) || text_is(a, b))
#define SAME_NUMBER(a, b) ((a) == (b))
#define SAME_OPTIONAL(a, b) ((a).value == (b).value)
#define SAME_TEXTS(a, b) are_equal_lists(&(a), &(b))
#define SAME_TAGS(a, b) text_is((a).spelled, json_line((b).object))
#define SAME_FLAG SAME_NUMBER
#define SAME_TYPE SAME_NUMBER
#define SAME_TIER SAME_NUMBER
#define SAME_ACTION SAME_NUMBER
#define SAME_VERDICT SAME_NUMBER
#define AS_COMPARISON(kind, member, spelling) SAME_##kind(written.member, parsed.member),

Test(entry, what_is_written_is_parsed_back) {
    unsigned seed = 1;

    for (int round = 0; round < 5000; round++) {
        struct entry written = {0};

        ENTRY_KEYS(AS_DRAW)
        cleanup(freep) char *text = spell(&written);
        scoped_entry parsed = parse(text);
        cleanup(freep) char *again = spell(&parsed);
        bool is_same[] = {ENTRY_KEYS(AS_COMPARISON)};

        is_same[KEY(through)] = is_same[KEY(through_person)] = is_same[KEY(through)] || is_same[KEY(through_person)];
        if (!text_equal(again, text))
            cr_assert_fail("%s became %s", text, again);
        for (enum entry_key key = 0; key < ENTRY_KEY_COUNT; key++)
            if (!is_same[key] && entry_value(&parsed, key))
                cr_assert_fail("%s differs in %s", entry_key_name(key), text);
    }
}

Test(entry, what_is_missing_unknown_or_of_another_form_is_zero) {
    scoped_entry entry =
        parse("{\"type\":\"memo\",\"new\":1,\"count\":\"2\",\"agent\":7,\"tier\":\"top\",\"by\":\"a\"}\n");
    scoped_entry damaged = parse("[]\n");

    cr_expect(entry.type == ENTRY_UNKNOWN && !entry.count && !entry.agent && text_is(entry.by, "a"));
    cr_expect(entry.tier == TIER_NONE && entry.granted == TIER_NONE);
    cr_expect_str_eq(entry_shown(&entry, KEY(tier)), "top");
    cr_expect_null(damaged.json);
}

Test(entry, names_lead_back_to_their_numbers) {
    for (unsigned reason = 0; reason <= REASON_UNLISTED_PATH; reason++)
        cr_expect_str_eq(reason_name(reason_from_name(reason_name(reason))), reason_name(reason));
    for (enum guard guard = GUARD_FIRST_QUIET; guard <= GUARD_KEYRING; guard++)
        cr_expect_eq(guard_from_name(guard_name(guard)), guard);
    cr_expect_eq(guard_from_name("own-files"), GUARD_OWN_FILES);
    cr_expect_eq(action_from_name(action_name(ACTION_MAP)), ACTION_EXEC);
    cr_expect_eq(reason_from_name("guard"), REASON_GUARD);
    cr_expect_eq(reason_from_name(NULL), REASON_UNKNOWN);
    cr_expect(reason_is_unlisted(reason_from_name("unlisted-tool")) && reason_is_unlisted(REASON_UNLISTED_SNI));
}
