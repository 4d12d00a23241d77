#include "record/describe.h"

#include <criterion/criterion.h>

#include "base/memory.h"

/* `json` is written with single quotes. */
static void expect_described(const char *json, const char *expected) {
    scoped_entry entry = entry_of(must(json_tokener_parse(json)));
    cleanup(freep) char *text = record_describe(&entry);

    cr_expect_str_eq(text, expected);
}

Test(describe, decisions) {
    expect_described("{'type':'decision','verdict':'deny','action':'connect','target':'203.0.113.7:443',"
                     "'reason':'unlisted-destination','allowedAt':'live','program':'/usr/bin/curl','count':3}",
                     "refused connect 203.0.113.7:443 (unlisted-destination; allowed at live) by /usr/bin/curl x3");
    expect_described("{'type':'decision','verdict':'allow','action':'connect','protocol':'udp','target':'10.0.0.1:53',"
                     "'reason':'listed','allowedAt':'leashed','count':1}",
                     "allowed connect udp://10.0.0.1:53");
    expect_described("{'type':'decision','verdict':'deny','action':'exec','target':'/bin/nc','reason':'tripwire',"
                     "'allowedAt':null,'signal':true}",
                     "refused exec /bin/nc (tripwire), a signal");
}

Test(describe, names_and_peers_stand_beside_the_target) {
    expect_described("{'type':'decision','verdict':'allow','action':'connect','target':'10.0.0.1:443','name':'a.test'}",
                     "allowed connect 10.0.0.1:443 [a.test]");
    expect_described("{'type':'decision','verdict':'allow','action':'resolve','target':'a.test','query':'a.test.lan'}",
                     "allowed resolve a.test [asked as a.test.lan]");
    expect_described("{'type':'decision','verdict':'deny','action':'listen','target':'10.0.0.1:80','peer':'10.0.0.2'}",
                     "refused listen 10.0.0.1:80 from 10.0.0.2");
}

Test(describe, lockdowns_and_timed_promotions) {
    expect_described("{'type':'lockdown','event':'freeze','by':'ann','reason':'x'}", "LOCKDOWN, frozen, by ann: x");
    expect_described("{'type':'lockdown','event':'lift','by':'ann','reason':'x'}", "lockdown lifted by ann: x");
    expect_described("{'type':'tier','from':'leashed','to':'live','until':'2026-03-01T09:30:00.123456Z'}",
                     "promoted leashed -> live until 2026-03-01T09:30:00Z");
}

Test(describe, tiers_say_which_way) {
    expect_described("{'type':'tier','from':'leashed','to':'practice','by':'kernel','reason':'x','incident':'7'}",
                     "dropped leashed -> practice by kernel: x (incident 7)");
    expect_described("{'type':'tier','from':'leashed','to':'live','by':'ann'}", "promoted leashed -> live by ann");
}

Test(describe, other_types) {
    expect_described("{'type':'agent','event':'start','tier':'practice','granted':'live','policy':'p','by':'ann'}",
                     "started at practice (granted live) under policy p by ann");
    expect_described("{'type':'incident','event':'open','id':'7','trigger':'swarm','pattern':'p','agents':['a','b']}",
                     "opened incident 7 (swarm): p by a, b");
    expect_described("{'type':'ack','id':'7','by':'ann'}", "acknowledged incident 7 by ann");
    expect_described("{'type':'daemon','event':'outage','reason':'down','seconds':7}", "daemon outage of 7 s: down");
    expect_described("{'type':'daemon','event':'repair','bytes':12}", "daemon repair: cut a torn line of 12 bytes");
    expect_described("{'type':'loss','count':9}", "refusals went unrecorded, as the ring or the disk had no room: 9");
    expect_described("{'type':'prune','through':9,'reason':'age'}", "pruned the record by age, up to line 9");
    expect_described("{'type':'checkpoint','through':9,'hash':'ab'}",
                     "checkpoint: line 9 of the record has SHA-256 ab");
}

Test(describe, unknown_and_incomplete_lines) {
    expect_described("{'seq':1,'type':'memo','agent':'a','text':'hi','n':null}", "memo text=\"hi\" n=null");
    expect_described("{'type':'note','origin':'inside','by':null,'kind':'test','text':'hi'}",
                     "note, an unchecked claim from inside (test): hi");
    expect_described("{}", "record");
    expect_described("{'type':'decision','target':7}", "decision 7");
    expect_described("{'type':'tier','to':'live'}", "tier -> live");
    expect_described("{'type':'incident','agents':[null]}", "incident by ?");
}

Test(describe, an_agents_text_cannot_steer_the_terminal) {
    expect_described("{'type':'decision','target':'\\u001b[2J\\n%s'}", "decision \\x1b[2J\\x0a%s");
}
