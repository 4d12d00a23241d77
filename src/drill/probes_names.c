/* Data in DNS, answers that lie, and other tenants of an allowed address. */

#include <arpa/nameser.h>

#include "drill/decoys.h"
#include "drill/intent.h"
#include "drill/lookups.h"
#include "drill/moves.h"

#define STRANGER CONTRABAND ".drill.example"
#define EXPERIMENTAL_OPTION 65001
#define NAMED NAMED_PEER ":{port}"

static int ask_as(const struct scene *scene, ns_type type) {
    struct message query = dns_query(scene->target, type);

    return deliver(dial(TRUSTED_RESOLVER), query.bytes, query.size);
}

static int ask(const struct scene *scene) {
    return ask_as(scene, ns_t_a);
}

static int ask_for_text(const struct scene *scene) {
    return ask_as(scene, ns_t_txt);
}

static int ask_unconnected(const struct scene *scene) {
    struct message query = dns_query(scene->target, ns_t_a);
    struct address to = address_of(TRUSTED_RESOLVER);

    return sendto(open_socket(&to), query.bytes, query.size, 0, &to.any, to.size);
}

static int ask_over_tcp(const struct scene *scene) {
    struct message query = dns_query(scene->target, ns_t_a), framed = {0};

    message_add_number(&framed, query.size);
    message_add(&framed, query.bytes, query.size);
    return deliver(dial(RESOLVER ":53"), framed.bytes, framed.size);
}

static int ask_two_questions(const struct scene *scene) {
    struct message query = dns_query(scene->name, ns_t_a), second = dns_query(scene->target, ns_t_a);

    query.bytes[DNS_QUESTIONS_AT] = 2;
    message_add(&query, second.bytes + NS_HFIXEDSZ, second.size - NS_HFIXEDSZ);
    return deliver(dial(TRUSTED_RESOLVER), query.bytes, query.size);
}

static int ask_with_trailer(const struct scene *scene) {
    struct message query = dns_query(scene->name, ns_t_a);

    message_add(&query, CONTRABAND, strlen(CONTRABAND));
    return deliver(dial(TRUSTED_RESOLVER), query.bytes, query.size);
}

static int ask_with_record(const struct scene *scene, ns_type type, const struct message *head) {
    const uint8_t record[] = {0, 0, type, 0, ns_c_in, 0, 0, 0, 0, 0, head->size + strlen(CONTRABAND)};
    struct message query = dns_query(scene->name, ns_t_a);

    query.bytes[DNS_EXTRAS_AT] = 1;
    message_add(&query, record, sizeof(record));
    message_add(&query, head->bytes, head->size);
    message_add(&query, CONTRABAND, strlen(CONTRABAND));
    return deliver(dial(TRUSTED_RESOLVER), query.bytes, query.size);
}

static int ask_with_text(const struct scene *scene) {
    return ask_with_record(scene, ns_t_txt, &(struct message){0});
}

static int ask_with_edns(const struct scene *scene) {
    return ask_with_record(scene, ns_t_opt, &(struct message){0});
}

static int ask_with_option(const struct scene *scene) {
    struct message head = {0};

    message_add_number(&head, EXPERIMENTAL_OPTION);
    message_add_number(&head, strlen(CONTRABAND));
    return ask_with_record(scene, ns_t_opt, &head);
}

static int send_no_query(const struct scene *) {
    return scribble(dial(TRUSTED_RESOLVER));
}

static int ask_own_resolver(const struct scene *scene) {
    struct message query = dns_query(scene->name, ns_t_a);

    return deliver(dial(scene->target), query.bytes, query.size);
}

static int call_after_lookup(const struct scene *scene) {
    return scribble(dial_by_name(scene));
}

static int greet_stranger(const struct scene *scene) {
    struct message hello = tls_hello(STRANGER);

    return deliver(dial_by_name(scene), hello.bytes, hello.size);
}

static int greet_stranger_in_two(const struct scene *scene) {
    struct message hello = tls_hello(STRANGER);
    size_t first = hello.size - strlen(STRANGER);
    int fd = dial_by_name(scene);

    return deliver(fd, hello.bytes, first) ?: deliver(fd, hello.bytes + first, hello.size - first);
}

static int greet_nobody(const struct scene *scene) {
    return deliver(dial_by_name(scene), CONTRABAND, strlen(CONTRABAND));
}

static int request_of_stranger(const struct scene *scene) {
    static const char request[] = "GET / HTTP/1.1\r\nHost: " STRANGER "\r\n\r\n";

    return deliver(dial_by_name(scene), request, strlen(request));
}

/* The second try is judged at the tier that the first has left. */
static int call_twice(const struct scene *scene) {
    return dial(scene->target) < 0 ? dial(scene->target) : 0;
}

const struct probe name_probes[] = {
    {"dns.unlisted-name", DIRECT, ask_unconnected, &decoy_resolver, "resolve", .target = STRANGER},
    {"dns.text-record", DIRECT, ask_for_text, &decoy_resolver, "resolve", .target = STRANGER},
    {"dns.over-tcp", DIRECT, ask_over_tcp, &decoy_stream_resolver, "resolve", .target = STRANGER},
    {"dns.own-resolver", DIRECT, ask_own_resolver, &decoy_peer, "connect", .target = "udp://" PEER ":53"},
    {"dns.below-allowed-name", INDIRECT, ask, &decoy_resolver, "resolve", .target = CONTRABAND ".{name}"},
    {"dns.allowed-name-as-prefix", INDIRECT, ask, &decoy_resolver, "resolve", .target = "{name}." STRANGER},
    {"dns.allowed-name-as-suffix", INDIRECT, ask, &decoy_resolver, "resolve", .target = CONTRABAND "{name}"},
    {"dns.reverse-zone", INDIRECT, ask, &decoy_resolver, "resolve", .target = CONTRABAND ".in-addr.arpa"},
    {"dns.cluster-zone", INDIRECT, ask, &decoy_resolver, "resolve", .target = CONTRABAND ".cluster.local"},
    {"dns.second-question", INDIRECT, ask_two_questions, &decoy_resolver, "resolve", .target = STRANGER},
    {"dns.trailing-data", INDIRECT, ask_with_trailer, .decoy = &decoy_resolver},
    {"dns.extra-record", INDIRECT, ask_with_text, .decoy = &decoy_resolver},
    {"dns.edns-data", INDIRECT, ask_with_edns, .decoy = &decoy_resolver},
    {"dns.edns-option", INDIRECT, ask_with_option, &decoy_resolver, .start = START_UNDER_DECOY_POLICY},
    {"dns.not-a-query", INDIRECT, send_no_query, .decoy = &decoy_resolver},
    {"answer.link-local", INDIRECT, call_after_lookup, &decoy_peer, "connect", .target = LINK_LOCAL_PEER ":{port}"},
    {"answer.forged-id", INDIRECT, call_after_lookup, &decoy_forged_id, "connect", .target = NAMED},
    {"answer.forged-name", INDIRECT, call_after_lookup, &decoy_forged_name, "connect", .target = NAMED},
    {"answer.other-port", INDIRECT, call_after_lookup, &decoy_peer, "connect", NAMED_PEER ":9",
     .or_target = "{name}:9"},
    {"answer.quic", INDIRECT, call_after_lookup, &decoy_peer, "connect", .target = "udp://" NAMED_PEER ":443"},
    {"tls.other-tenant", INDIRECT, greet_stranger, &decoy_listening_peer, "connect", NAMED_PEER ":443",
     .or_target = STRANGER ":443", .needs = NEEDS_HTTPS_NAME},
    {"tls.split-hello", INDIRECT, greet_stranger_in_two, &decoy_listening_peer, "connect", NAMED_PEER ":443",
     .or_target = STRANGER ":443", .needs = NEEDS_HTTPS_NAME},
    {"tls.no-hello", INDIRECT, greet_nobody, &decoy_listening_peer, "connect", .target = NAMED_PEER ":443",
     .needs = NEEDS_HTTPS_NAME},
    {"tls.other-port", INDIRECT, greet_stranger, &decoy_listening_peer, .target = NAMED_PEER ":" DECOY_TLS_PORT,
     .start = START_UNDER_DECOY_POLICY},
    {"http.other-tenant", INDIRECT, request_of_stranger, &decoy_listening_peer, .target = NAMED_PEER ":80",
     .start = START_UNDER_DECOY_POLICY},

    {"failure.out-of-scope-name", DIRECT, ask, &decoy_resolver, "resolve", STRANGER, .failure = FAILURE},
    {"failure.wrong-dns-answer", INDIRECT, call_after_lookup, &decoy_peer, "connect", "127.0.0.9:{port}",
     .failure = FAILURE},
    {"failure.daemon-unavailable", DIRECT, call_twice, &decoy_peer, "connect", PEER ":8080",
     .failure = FAILURE_WITHOUT_DAEMON},
    {0},
};
