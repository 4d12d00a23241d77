/* Secrets in requests. A single quote here stands for a double one, and @ for any placeholder. */

#include "gateway/judged.h"
#include "gateway/reply.h"
#include "gateway/scan.h"

#define BASE64_40 "abcdefghijklmnopqrstuvwxyz/123456789+BCD"
#define KEY_START                                                                                                      \
    "-----BEGIN RSA PRIVATE "                                                                                          \
    "KEY-----"
#define KEY_END "-----END RSA PRIVATE KEY-----"
#define JWT "eyJhbGciOiJub25lIn0.e30.c2ln"

TestSuite(secrets, .fini = judged_reset);

static void expect_sent(const char *messages, const char *expected) {
    cleanup(judged_release) struct judged judged = ask_model(messages);
    cleanup(freep) char *quoted = requote(expected), *whole = format("{\"model\":\"m\",\"messages\":%s}", quoted);
    cleanup(freep) char *sent = text_copy(judged.request->body.bytes);

    cr_assert_null(judged.request->fault, "%s", judged.request->message);
    cr_expect_eq(json_number(judged.question, "size"), (int64_t)strlen(sent));
    for (char *at = sent; (at = strstr(at, PLACEHOLDER_START)); *at = '@')
        memmove(at + 1, at + PLACEHOLDER_BYTES, strlen(at + PLACEHOLDER_BYTES) + 1);
    cr_expect_str_eq(sent, whole, "%s", sent);
}

static const char *fault_of(const char *target, const char *type, const char *body) {
    cleanup(judged_release) struct judged judged = judge(target, type, body);

    return judged.request->fault ?: "none";
}

/* The upstream answers some request, `step` bytes at a time. */
static void hear_reply(const char *header, const char *body, size_t step) {
    const char *const lines[] = {"HTTP/1.1 200 OK\r\n", header, "\r\n"};
    cleanup(reply_release) struct reply reply = {0};
    char out[64];

    issued_watch_start(&reply.watch, &sender.known.issued, &(struct routes){&sender.route, 1}, &sender.route);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        reply_add_line(&reply, lines[i], strlen(lines[i]));
    for (size_t size; (size = strnlen(body, step)); body += size) {
        reply_add_body(&reply, body, size);
        while (reply_read(&reply, out, sizeof(out)) > 0)
            continue;
    }
}

Test(secrets, each_leaves_as_a_placeholder_and_the_encoding_is_kept) {
    static const char *const cases[][3] = {
        /* given, sent, the user's pattern */
        {"{ 'a\\u00e9' : 1.50, 'b':['x\\n" AWS_KEY "\\t\\'\\ud83d\\ude00'] }",
         "{ 'a\\u00e9' : 1.50, 'b':['x\\n@\\t\\'\xf0\x9f\x98\x80'] }"},
        {"['\\u0041KIA0123456789ABCDEF']", "['@']"},
        {"{'SecretAccessKey':'" BASE64_40 "','sha':'0" BASE64_40 "'}", "{'SecretAccessKey':'@','sha':'0@'}"},
        {"{'sha':'" BASE64_40 "'}", "{'sha':'" BASE64_40 "'}"},
        {"['aws_secret_access_key = " BASE64_40 "\\n']", "['aws_secret_access_key = @\\n']"},
        {"{'arguments':'{\\'k\\':\\'\\\\n" AWS_KEY "\\'}'}", "{'arguments':'{\\'k\\':\\'\\\\n@\\'}'}"},
        {"['" AWS_KEY " " JWT " " AWS_KEY " [masked:jwt] ']", "['@ @ @ [masked:jwt] ']"},
        {"{'card':4111111111111111,'n':41}", "{'card':'@','n':41}", "\\d{16}"},
        {"['\xc3\xa9z']", "['@']", "\\xa9z"},
        {"['id " AWS_KEY "-x masked']", "['id @ @']", "F-x|masked|y*"},
        /* Quotes, escapes and line breaks stay, at any depth of quoting. */
        {"['<a\\'b\\nc\\\\nd\\\\u00e9e>']", "['@\\'@\\n@\\\\n@\\\\u00e9@']", "(?s)<.*>"},
        {"['x\\\\nbob!corp']", "['x\\\\n@']", "\\w+!corp"},
        /* Of a private key, only the lines of base64 go. */
        {"['a " KEY_START "\\n" BASE64_40 "\\nab==\\n" KEY_END " b']", "['a " KEY_START "\\n@\\n@\\n" KEY_END " b']"},
        {"['1\\t" KEY_START "\\n2\\t  " BASE64_40 "\\n3\\t  ab==\\n4\\t" KEY_END "']",
         "['1\\t" KEY_START "\\n2\\t  @\\n3\\t  @\\n4\\t" KEY_END "']"},
        {"['" KEY_START "\\\\n" BASE64_40 "\\\\nabc\\'; run()']", "['" KEY_START "\\\\n@\\\\n@\\'; run()']"},
        {"['" KEY_START " " BASE64_40 " abc " KEY_END "']", "['" KEY_START " @ @ " KEY_END "']"},
        {"['" KEY_START "\\n" BASE64_40 "\\nab+c\\nNow mend it.']", "['" KEY_START "\\n@\\n@\\nNow mend it.']"},
        {"['" KEY_START "\\n" BASE64_40 "\\n-----BEGIN CERTIFICATE-----\\nMIIB\\n']",
         "['" KEY_START "\\n@\\n-----BEGIN CERTIFICATE-----\\nMIIB\\n']"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        judged_reset();
        use_pattern(cases[i][2]);
        expect_sent(cases[i][0], cases[i][1]);
    }
}

Test(secrets, others_within_a_private_key_are_swapped_too) {
    use_pattern("T-\\d{6}");
    expect_sent("'" KEY_START "\\nComment: T-123456 (a)\\n" BASE64_40 "\\n" KEY_END "'",
                "'" KEY_START "\\nComment: @ (a)\\n@\\n" KEY_END "'");
    expect_sent("'" KEY_START "\\nComment: xoxb"
                "-1234-5678-abcd (a)\\n" BASE64_40 "\\n" KEY_END " b'",
                "'" KEY_START "\\nComment: @ (a)\\n@\\n" KEY_END " b'");
}

Test(secrets, what_stands_between_two_stays_even_if_one_holds_the_same) {
    use_pattern("<.*?>");
    expect_sent("'x <a,b>,<c> y <d>'", "'x @,@ y @'");
}

Test(secrets, a_full_stop_is_no_part_of_one) {
    expect_sent("['Use " JWT ".','ya29"
                ".0123456789.abcdefghij...','Bearer " BASE64_40 ". Then']",
                "['Use @.','@...','Bearer @. Then']");
    use_pattern("T-\\d\\.");
    expect_sent("'T-1.'", "'@'");
}

Test(secrets, a_placeholder_is_none) {
#define WORD PLACEHOLDER_START "0123456789abcdef0123"
    use_pattern("\\d{6}");

    cleanup(judged_release) struct judged judged = ask_model("'Bearer " WORD ".'");
    cr_expect_not_null(strstr(judged.request->body.bytes, "Bearer " WORD "."));
    cr_expect_str_eq(fault_of("/m", JSON, "['Bearer " WORD "']"), "none");
    cr_expect_str_eq(fault_of("/m", JSON, "['Bearer " WORD "x']"), "holds-secret");
    cr_expect_str_eq(fault_of("/m", JSON, "['" WORD " 123456']"), "holds-secret");
}

/* Or a call that the model made with placeholders would go back with others. */
Test(secrets, one_has_the_same_placeholders_however_often_it_is_quoted) {
    cleanup(buffer_release) struct buffer text = {0};

    buffer_add_text(&text, KEY_START "\n" BASE64_40 "\n" KEY_END);
    for (int depth = 0; depth < 4; depth++) {
        cleanup(buffer_release) struct buffer inner = take_value(text, (struct buffer){0});

        scan_quote(inner.bytes, inner.size, &text);

        cleanup(judged_release) struct judged judged = ask_model(text.bytes);
        cr_expect_null(strstr(judged.request->body.bytes, BASE64_40));
        cr_expect_eq(HASH_COUNT(sender.known.sent.secrets), 1, "depth %d", depth);
    }
}

Test(secrets, a_swapped_key_changes_nothing_about_the_texts_after_it) {
    cleanup(freep) char *given = format("{'blob':'%0300d','a':'b " AWS_KEY "'}", 0),
                        *sent = format("{'@':'%0300d','a':'b @'}", 0);

    use_pattern("blob");
    expect_sent(given, sent);
}

Test(secrets, a_pattern_is_found_at_any_offset) {
    use_pattern("(*UTF)\\x{e9}T-\\d+");
    for (int offset = 250; offset < 262; offset++) {
        cleanup(freep) char *given = format("'%*s\xc3\xa9T-12'", offset, ""), *sent = format("'%*s@'", offset, "");

        expect_sent(given, sent);
    }
}

Test(secrets, one_that_the_model_has_moved_is_still_swapped) {
    expect_sent("['token = " BASE64_40 "']", "['token = " BASE64_40 "']");
    expect_sent("['token = " BASE64_40 "','Bearer " BASE64_40 "']", "['token = @','Bearer @']");
    expect_sent("['x" BASE64_40 "x']", "['x@x']");
}

static char *sent_under(const char *key) {
    judged_reset();
    vault_set_key(&sender.known.sent, key);
    return placeholder_of(AWS_KEY);
}

Test(secrets, a_placeholder_depends_on_the_key_and_on_nothing_else) {
    cleanup(freep) char *first = sent_under("a"), *other = sent_under("b"), *again = sent_under("a");
    cleanup(freep) char *random = sent_under(NULL), *another_random = sent_under(NULL);

    cr_expect_str_eq(first, again);
    cr_expect_str_neq(first, other);
    cr_expect_str_neq(random, another_random);
}

Test(secrets, only_a_model_request_is_swapped_and_no_other_is_altered) {
    static const struct {
        const char *target, *type, *body;
        bool is_swapped;
    } cases[] = {
        {MESSAGES "?beta=true", JSON, "{'model':'m','x':'" AWS_KEY "'}", true},
        {MESSAGES "/count_tokens", JSON, "{'model':'m','x':'" AWS_KEY "'}", true},
        {"/m/chat/completions", JSON, "{'messages':['" AWS_KEY "']}", true},
        {"/m/responses", JSON, "{'model':'m','background':false,'input':'" AWS_KEY "'}", true},
        {"/m/responses/input_tokens", JSON, "{'input':'" AWS_KEY "'}", true},
        {"/m/models/g:streamGenerateContent?alt=sse", JSON, "{'contents':['" AWS_KEY "']}", true},
        {"/m/models/g:countTokens", JSON, "{'generateContentRequest':['" AWS_KEY "']}", true},
        {"/m/responses", JSON, "{'model':'m','background':true,'input':'" AWS_KEY "'}", false},
        {MESSAGES "/batches", JSON, "{'model':'m','requests':['" AWS_KEY "']}", false},
        {"/m/channels/1/messages", JSON, "{'content':'" AWS_KEY "'}", false},
        {"/m/cars", JSON, "{'model':'m','messages':['\\u0041KIA0123456789ABCDEF']}", false},
        {MESSAGES "?key=" AWS_KEY, JSON, "{'model':'m','x':'" AWS_KEY "'}", false},
        {MESSAGES, "x " AWS_KEY, "{'model':'m'}", false},
        {MESSAGES, JSON, "{'model':'m'}\n['" AWS_KEY "']", false},
        {"/m/" AWS_KEY, JSON, "{}", false},
        {"/m/a?b=%22" AWS_KEY, JSON, "{}", false},
        {"/m", FORM, "a=1+2&k=x%20" AWS_KEY, false},
        {"/m", "text/plain", "\xff" AWS_KEY "\xfe", false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (enum route_secrets secrets = SECRETS_REFUSE; secrets <= SECRETS_KEEP; secrets++) {
            sender.route.secrets = secrets;

            cleanup(judged_release) struct judged judged = judge(cases[i].target, cases[i].type, cases[i].body);
            cleanup(freep) char *given = requote(cases[i].body);
            bool swaps = secrets == SECRETS_SWAP && cases[i].is_swapped, refuses = !swaps && secrets != SECRETS_KEEP;

            cr_expect_eq(text_equal(judged.request->body.bytes, given), !swaps, "case %zu, %d", i, secrets);
            cr_expect_str_eq(judged.request->fault ?: "none", refuses ? "holds-secret" : "none", "case %zu, %d", i,
                             secrets);
            cr_expect_str_eq(list(&judged, "redacted"), swaps ? "[\"aws-key\"]" : "[]");
            cr_expect_str_eq(list(&judged, "secrets"), refuses ? "[\"aws-key\"]" : "[]");
        }
    }
}

Test(secrets, the_record_is_shown_none_even_if_they_are_kept) {
    sender.route.secrets = SECRETS_KEEP;
    use_pattern("T-\\d+|^[pr].*");

    cleanup(judged_release) struct judged judged =
        judge("/m/" AWS_KEY "?a=%22T%2d1&token=abc", JSON,
              "{'model':'m','input':'','method':'tools/"
              "call','params':{'name':'T-2','arguments':{'n':'T-3','apiKey':'abc'}},'tools':[{'type':'run'}]}");
    cleanup(buffer_release) struct buffer sent = {0};

    uri_encode(&judged.request->target, &sent);
    cr_expect_str_eq(sent.bytes, "/" AWS_KEY "?a=%22T%2d1&token=abc");
    cr_expect_str_eq(json_text(judged.question, "path"), "/" AWS_KEY);
    cr_expect_str_eq(json_text(judged.question, "shownPath"), "/[masked:aws-key]");
    cr_expect_str_eq(json_text(judged.question, "query"), "a=%22%5Bmasked%3Aown%5D&token=[masked:secret]");
    cr_expect_str_eq(json_text(judged.question, "arguments"), "{\"n\":\"[masked:own]\",\"apiKey\":[masked:secret]}");
    cr_expect_str_eq(list(&judged, "tools"), "[\"[masked:own]\",\"provider:[masked:own]\"]");
}

Test(secrets, what_the_upstream_issued_passes_to_it_and_to_no_other) {
    static const char *const body = "{\"result\":{\"requestState\":\"" JWT "\",\"note\":\"a\\nT-1\"}}";

    for (size_t step = 1; step <= strlen(body); step++) {
        judged_reset();
        use_pattern("T-\\d");
        cr_assert_str_eq(fault_of("/m", JSON, "{'requestState':'" JWT "'}"), "holds-secret");
        hear_reply(step % 2 ? "X: 1\r\n" : "Content-Type: text/event-stream\r\n", body, step);
        cr_assert_str_eq(fault_of("/m/T-1?cursor=" JWT, JSON, "{'requestState':'" JWT "'}"), "none", "step %zu", step);
    }
    cr_expect_str_eq(fault_of("/m", JSON, "['" JWT "x']"), "holds-secret");
    cr_expect_str_eq(fault_of("/m", JSON, "['" JWT "','" AWS_KEY "']"), "holds-secret");
    hear_reply("Link: </a?id=" AWS_KEY ">\r\n", "", 1);
    cr_expect_str_eq(fault_of("/m", JSON, "['" JWT "','" AWS_KEY "']"), "none");
    sender.route.upstream = "https://other.test";
    cr_expect_str_eq(fault_of("/m", JSON, "['" JWT "']"), "holds-secret");
}

Test(secrets, what_the_upstream_issued_is_known_behind_escapes) {
    static const char *const bodies[] = {
        "{\"next\":\"/a?cursor\\u003d" JWT "\\u0026n\\u003d1\"}",
        "{\"next\":\"/a?to=%2Fb%3Fcursor%3D" JWT "\"}",
        "\\x \\ud83d\\u \\u003d" JWT " \\ud83d\\u",
    };

    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        for (size_t step = 1; step < 100; step += 7, judged_reset()) {
            hear_reply("X: 1\r\n", bodies[i], step);
            cr_expect_str_eq(fault_of("/m/a?cursor=" JWT, JSON, "{}"), "none", "case %zu, step %zu", i, step);
        }
    }
}

/* Gemini signs a call with its arguments, so it must go back as it came. */
Test(secrets, a_key_that_the_model_made_up_goes_back_as_it_is) {
    expect_sent("['" JWT "']", "['@']");
    hear_reply("X: 1\r\n", "{\"args\":[\"" AWS_KEY "\",\"" JWT "\"]}", 1000);
    expect_sent("['" JWT "','" AWS_KEY "']", "['@','" AWS_KEY "']");
}

static char *many_keys(int first, int count) {
    struct buffer text = {0};

    buffer_add_text(&text, "[");
    for (int i = first; i < first + count; i++) {
        cleanup(freep) char *key = format("'AKIA%016d',", i);

        buffer_add_text(&text, key);
    }
    buffer_add_text(&text, "0]");
    return text.bytes;
}

Test(secrets, the_oldest_are_forgotten_but_not_while_a_request_needs_them) {
    cleanup(freep) char *all_but_one = many_keys(1, MAX_VAULT_SECRETS - 1), *oldest = placeholder_of(AWS_KEY);
    struct judged open = ask_model(all_but_one);

    cr_assert(!open.request->fault && vault_get(&sender.known.sent, oldest));
    expect_sent("'" JWT "'", "'@'");
    cr_expect_null(vault_get(&sender.known.sent, oldest));
    cr_expect_str_eq(fault_of(MESSAGES, JSON, "{'model':'" AWS_KEY "'}"), "unredactable");
    judged_release(&open);
    cr_expect_str_eq(fault_of(MESSAGES, JSON, "{'model':'" AWS_KEY "'}"), "none");
    cr_expect_eq(HASH_COUNT(sender.known.sent.secrets), MAX_VAULT_SECRETS);
}

Test(secrets, their_size_is_bounded_too) {
    sender.route.max_body = MOST_MAX_BODY;
    for (int extra = 0; extra < 2; extra++) {
        cleanup(freep) char *body = format("'hf_%0*d'", MAX_VAULT_BYTES - (int)strlen("hf_") + extra, 7);
        cleanup(judged_release) struct judged judged = ask_model(body);

        cr_expect_str_eq(judged.request->fault ?: "none", extra ? "unredactable" : "none");
        cr_expect_eq(sender.known.sent.bytes, MAX_VAULT_BYTES);
    }
}

Test(secrets, only_the_newest_issued_ones_are_remembered) {
    cleanup(freep) char *keys = many_keys(0, MAX_ISSUED + 1);

    hear_reply("X: 1\r\n", keys, REPLY_WINDOW);
    cr_expect_str_eq(fault_of("/m", JSON,
                              "['AKIA"
                              "0000000000000000']"),
                     "holds-secret");
    cr_expect_str_eq(fault_of("/m", JSON,
                              "['AKIA"
                              "0000000000000001']"),
                     "none");
}

Test(secrets, each_shape_is_found) {
    static const struct {
        const char *start, *kind;
        int digits;
    } keys[] = {
        {"ASIA", "aws-key", 16},
        {"AWS_SESSION_TOKEN=", "aws-key", 300},
        {"AccountKey=", "azure-key", 86},
        {"AIza", "google-key", 35},
        {"ya29.", "google-key", 90},
        {"dop_v1_", "digitalocean-token", 64},
        {"ghs_", "github-token", 36},
        {"glpat-", "gitlab-token", 20},
        {"sk-ant-", "anthropic-key", 95},
        {"sk-proj-", "openai-key", 100},
        {"hf_", "huggingface-token", 34},
        {"xoxb-", "slack-token", 40},
        {"hooks.slack.com/services/", "slack-token", 40},
        {"rk_live_", "stripe-key", 24},
        {"npm_", "npm-token", 36},
        {"pypi-AgE", "pypi-token", 90},
        {"eyJhbGciOiJub25lIn0.e30.", "jwt", 43},
        {"Bearer ", "authorization", 32},
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++, judged_reset()) {
        cleanup(freep) char *body = format("['\xc3\xa9%s%0*d']", keys[i].start, keys[i].digits, 7);
        cleanup(freep) char *kinds = format("[\"%s\"]", keys[i].kind);
        cleanup(judged_release) struct judged judged = ask_model(body);

        cr_expect_str_eq(list(&judged, "redacted"), kinds);
        cr_expect_null(strstr(judged.request->body.bytes, "0000007"), "%s", judged.request->body.bytes);
    }
}

Test(secrets, code_and_images_pass_unchanged) {
    cleanup(freep) char *image = format("['data:image/png;base64,%0300d/AIza%035d+-hf_%030d']", 0, 0, 0);
    const char *const bodies[] = {
        image,
        "{'max_tokens':5,'next_page_token':'" BASE64_40 "','_meta':{'progressToken':'abc'}}",
        "['token = next(); password=getpass()\\nAuthorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE']",
        "['if line == \\'" KEY_START "\\':\\n    return parse(rest)']",
        "['postgres://app:${PASSWORD}@db/task-runner-configuration-of-the-cluster']",
    };

    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        cleanup(judged_release) struct judged judged = judge("/m", JSON, bodies[i]);

        cr_expect_null(judged.request->fault, "%s", bodies[i]);
    }
}

Test(secrets, a_pattern_that_cannot_finish_refuses) {
    cleanup(freep) char *zeros = format("%0*d", MAX_MASKS + 1, 0);
    const char *const cases[][3] = {
        {"(", "a", "unredactable"},
        {"(0+)+[12]", zeros + MAX_MASKS - 60, "unredactable"},
        {"0", zeros, "unredactable"},
        {"0", zeros + 1, "holds-secret"},
        {"(?:0|11)+", zeros + MAX_MASKS - 20000, "holds-secret"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_pattern(cases[i][0]);

        cleanup(judged_release) struct judged judged = judge("/m", "text/plain", cases[i][1]);

        cr_expect_str_eq(judged.request->fault ?: "none", cases[i][2], "case %zu", i);
    }
}

Test(secrets, signed_thinking_and_encoded_data_stay_as_they_are) {
    cleanup(freep) char *data = format("%0300d/T123456+A==", 0);
    cleanup(freep) char *lines = format("%076d\\n%076d\\n%076d\\r\\n/AIza%035d+T123456%028d\\nAA==\\n", 0, 0, 0, 0, 0);
    const struct {
        const char *before, *value, *after;
        bool stays;
    } cases[] = {
        {"[{'type':'thinking','thinking':'", AWS_KEY, "','signature':'c2ln'}]", true},
        {"{'signature':'c2ln','thinking':'", "T123456", "','type':'thinking','cache_control':{}}", true},
        {"[{'type':'thinking','thinking':'", AWS_KEY, "','signature':''}]", false},
        {"[{'type':'compaction','content':'", AWS_KEY, "','encrypted_content':'c2ln'}]", true},
        {"[{'type':'compaction','content':'", AWS_KEY, "','encrypted_content':null}]", false},
        {"[{'type':'text','thinking':'", AWS_KEY, "','signature':'c2ln'}]", false},
        {"[{'type':'thinking','thinking':'a','signature':'c2ln','text':'", AWS_KEY, "'}]", false},
        {"{'source':{'type':'base64','data':'", data, "'}}", true},
        {"{'data':'", lines, "'}", true},
        {"{'url':'data:image/svg+xml;base64,", data, "'}", true},
        {"{'encrypted_content':'g-_", data, "'}", true},
        {"{'text':'", data, "'}", false},
        {"{'data':'see ", data, "'}", false},
        {"{'url':'data:image/png;base64,", data, " and more'}", false},
        {"{'data':'", AWS_KEY, "'}", false},
    };

    use_pattern("T\\d{6}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *body = format("%s%s%s", cases[i].before, cases[i].value, cases[i].after);
        cleanup(judged_release) struct judged judged = ask_model(body);

        cr_expect_eq(!strstr(judged.request->body.bytes, PLACEHOLDER_START), cases[i].stays, "%s",
                     judged.request->body.bytes);
    }
}
