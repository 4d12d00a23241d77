/* Bodies, as request_finish judges and redacts them. A single quote here stands for a double one. */

#include "gateway/request.h"
#include "gateway/scan.h"
#include "gateway/stage.h"
#include "gateway/tools.h"
#include "policy/route.h"

#define JSON "application/json"
#define FORM "application/x-www-form-urlencoded"
#define BASE64_40 "abcdefghijklmnopqrstuvwxyz/123456789+BCD"
#define KEY_START                                                                                                      \
    "-----BEGIN RSA PRIVATE "                                                                                          \
    "KEY-----"

struct judged {
    struct request request;
    json_object *question;
};

static void judged_release(struct judged *judged) {
    request_release(&judged->request);
    json_object_put(judged->question);
}

static char *requote(const char *text) {
    char *copy = text_copy(text);

    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static struct judged judge(const char *target, const char *type, const char *body, const char *pattern) {
    struct judged judged = {.question = json_object_new_object()};
    cleanup(freep) char *error = NULL, *text = requote(body);
    struct redact_pattern *own = pattern ? redact_pattern_new("own", pattern, &error) : NULL;

    headers_add(&judged.request.headers, "Content-Type", type);
    request_begin(&judged.request, "POST", target);
    buffer_add_text(&judged.request.body, text);
    request_finish(&judged.request,
                   &(struct route_terms){.max_body = 4 << 20, .patterns = &own, .pattern_count = pattern != NULL},
                   judged.question);
    if (own)
        redact_pattern_free(own);
    return judged;
}

static const char *list(const struct judged *judged, const char *key) {
    json_object *found = json_field(judged->question, key, json_type_array);

    return found ? json_line(found) : "[]";
}

Test(request, tools_are_found_wherever_the_protocols_put_them) {
    static const char *const cases[][2] = {
        {"{'jsonrpc':'2.0','method':'tools/call','params':{'name':'a','arguments':{'tools':[1],'Name':2}}}", "['a']"},
        {"[{'method':'tools/list'},{'method':'tools\\/call','params':{'n\\u0061me':'\\u0062'}},"
         "{'params':{'name':'c'},'method':'tools/call'}]",
         "['b','c']"},
        {"{'method':'prompts/get','params':{'name':'a'}}", "[]"},
        {"{'id':1,'result':{'tools':[{'name':'a'}]}}", "[]"},
        {"\xef\xbb\xbf {'tools':[{'name':'a','input_schema':{'name':'x'}},{'type':'custom','name':'a'},"
         "{'type':null,'name':'b'}]}\n",
         "['a','b']"},
        {"{'tools':[{'type':'web_fetch_20250910','name':'read_file'},{'type':'web_search_2025_08_26'}]}",
         "['web_fetch','web_search']"},
        {"{'tools':[{'type':'mcp_toolset','mcp_server_name':'a'}],'mcp_servers':[{'name':'a','url':'https://h/"
         "m?k=1'}]}",
         "['mcp:https://h/m']"},
        {"{'requests':[{'params':{'tools':[{'name':'a'}]}},{'params':{'tools':[{'name':'b'}]}}]}", "['a','b']"},
        {"{'messages':[{'content':[{'type':'tool_addition','tool':{'definition':{'name':'a'}}},"
         "{'type':'tool_use','name':'old','input':{'tools':[{'name':'x'}]}}]},{'content':'text'}]}",
         "['a']"},
        {"{'tools':[{'type':'function','function':{'name':'a'},'name':'b'},{'type':'custom','custom':{'name':'c'}}],"
         "'functions':[{'name':'d'}],'web_search_options':{}}",
         "['web_search','b','a','c','d']"},
        {"{'tools':[{'type':'namespace','name':'n','tools':[{'type':'function','name':'a'}]},"
         "{'type':'mcp','server_label':'a','connector_id':'connector_gmail'}]}",
         "['a','mcp:connector_gmail']"},
        {"{'input':[{'type':'additional_tools','tools':[{'type':'shell'}]},"
         "{'type':'mcp_list_tools','tools':[{'name':'old'}]}]}",
         "['shell']"},
        /* No type hides a function. */
        {"{'tools':[{'type':'function','function':{'name':'a','type':'namespace'}},"
         "{'type':'mcp_toolset','custom':{'name':'b','type':'mcp_toolset'}},{'type':'namespace','name':'c'},"
         "{'type':'namespace','name':'d','tools':[],'input_schema':{}}],'functions':[{'name':'e','type':'namespace'}]}",
         "['a','b','c','d','e']"},
        {"{'messages':[{'type':'mcp_list_tools','content':[{'tool':{'definition':{'name':'a'}}}]}]}", "['a']"},
        {"{'input':'\\ud83d','tools':null,'metadata':{'tools':'x'}}", "[]"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(judged_release) struct judged judged = judge("/m", JSON "; charset=UTF-8", cases[i][0], NULL);
        cleanup(freep) char *expected = requote(cases[i][1]);

        cr_expect_str_eq(list(&judged, "tools"), expected, "%s", json_line(judged.question));
        cr_expect_null(json_text(judged.question, "opaque"), "%s", cases[i][0]);
    }
}

Test(request, a_body_that_could_hide_a_tool_is_opaque) {
    static const char *const cases[][2] = {
        {"{'method':'ping','method':'tools/call'}"},
        {"{'x':{'a':1,'b':{},'\\u0061':2}}"},
        {"{'method':'tools/call','params':{'name':'a','NAME':'b'}}"},
        {"{'tool\\u017f':[{'name':'a'}]}"},
        {"{'tools\\u0000':[{'name':'a'}]}"},
        {"{'method':'tools/call\\u0000','params':{'name':'a'}}"},
        {"{'method':['tools/call'],'params':{'name':'a'}}"},
        {"{'method':'tools/call','params':['a']}"},
        {"{'method':'tools/call','params':{'name':'a\\u0000b'}}"},
        {"{'tools':[{'name':'a\\n'}]}"},
        {"{'tools':'[]'}"},
        {"{'tools':[{'functionDeclarations':[{'name':'a'}]}]}"},
        {"{'tools':[{'type':'mcp','server_label':'a'}]}"},
        {"{'input_file_id':'file-1'}"},
        {"[[[[[[[[[[[[[[[[[{'tools':[{'name':'a'}]}]]]]]]]]]]]]]]]]]"},
        {"{}\n{}"},
        {"{} x"},
        {"{'a':1,}"},
        {"{'a':NaN}"},
        {"{'a':01}"},
        {"{/**/}"},
        {"{'a':'\xff'}"},
        {"'{}'"},
        {"{}", JSON "; charset=utf-7"},
        {"{}", "multipart/form-data; boundary=x"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(judged_release) struct judged judged = judge("/m", cases[i][1] ?: JSON, cases[i][0], NULL);

        cr_expect_not_null(json_text(judged.question, "opaque"), "%s", cases[i][0]);
        cr_expect_null(judged.request.fault);
    }
}

Test(request, limits_of_nesting_and_of_tools_are_exact) {
    for (int extra = 0; extra < 2; extra++) {
        cleanup(buffer_release) struct buffer deep = {0}, many = {0};

        for (int i = 0; i < 2 * (MAX_JSON_DEPTH + extra); i++)
            buffer_add_text(&deep, i < MAX_JSON_DEPTH + extra ? "[" : "]");
        for (int i = 0; i < MAX_BODY_TOOLS + extra; i++) {
            cleanup(freep) char *tool = format("%s{'name':'t%d'}", i ? "," : "{'tools':[", i);

            buffer_add_text(&many, tool);
        }
        buffer_add_text(&many, "]}");

        cleanup(judged_release) struct judged nested = judge("/m", JSON, deep.bytes, NULL);
        cleanup(judged_release) struct judged listed = judge("/m", JSON, many.bytes, NULL);
        cleanup(freep) char *name = format("{'tools':[{'name':'%0*d'}]}", MAX_TOOL_NAME_BYTES + extra, 0);
        cleanup(judged_release) struct judged named = judge("/m", JSON, name, NULL);
        cr_expect_eq(strstr(json_text(named.question, "opaque") ?: "", "256 bytes") != NULL, extra);
        cr_expect_eq(nested.request.fault != NULL, extra);
        cr_expect_eq(json_text(listed.question, "opaque") != NULL, extra);
    }
}

Test(request, secrets_are_masked_and_the_encoding_is_kept) {
    static const char *const cases[][5] = {
        /* type, given, sent, kinds, the user's pattern */
        {JSON, "{ 'a\\u00e9' : 1.50, 'b':['x\\n" AWS_KEY "\\t\\'\\ud83d\\ude00'] }",
         "{ 'a\\u00e9' : 1.50, 'b':['x\\n[masked:aws-key]\\t\\'\xf0\x9f\x98\x80'] }", "['aws-key']"},
        {JSON, "['\\u0041KIA0123456789ABCDEF']", "['[masked:aws-key]']", "['aws-key']"},
        {JSON, "{'SecretAccessKey':'" BASE64_40 "','sha':'" BASE64_40 "'}",
         "{'SecretAccessKey':'[masked:aws-key]','sha':'" BASE64_40 "'}", "['aws-key']"},
        {JSON, "['aws_secret_access_key = " BASE64_40 "\\n']", "['aws_secret_access_key = [masked:aws-key]\\n']",
         "['aws-key']"},
        {JSON,
         "['a " KEY_START "\\n" BASE64_40 "\\n-----END RSA PRIVATE KEY----- b','" KEY_START "\\n" BASE64_40 "',1]",
         "['a [masked:private-key] b','[masked:private-key]',1]", "['private-key']"},
        {JSON, "{'arguments':'{\\'k\\':\\'\\\\n" AWS_KEY "\\'}'}",
         "{'arguments':'{\\'k\\':\\'\\\\n[masked:aws-key]\\'}'}", "['aws-key']"},
        {JSON, "['" AWS_KEY "']\n['" AWS_KEY "']\n", "['[masked:aws-key]']\n['[masked:aws-key]']\n", "['aws-key']"},
        {JSON, "{'card':4111111111111111,'n':41}", "{'card':'[masked:own]','n':41}", "['own']", "\\d{16}"},
        {JSON, "['\xc3\xa9z']", "['\\ufffd[masked:own]']", "['own']", "\\xa9z"},
        /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma) */
        {JSON, "['id " AWS_KEY "-x masked']", "['id [masked:aws-key] [masked:own]']", "['aws-key','own']",
         "F-x|masked|y*"},
        {FORM, "a=1+2&k=x%20" AWS_KEY "&b=%41", "a=1+2&k=x%20%5Bmasked%3Aaws-key%5D&b=%41", "['aws-key']"},
        {"text/plain", "\xff" AWS_KEY "\xfe", "\xff[masked:aws-key]\xfe", "['aws-key']"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(judged_release) struct judged judged = judge("/m", cases[i][0], cases[i][1], cases[i][4]);
        cleanup(freep) char *sent = requote(cases[i][2]), *kinds = requote(cases[i][3]);

        cr_expect_str_eq(judged.request.body.bytes, sent, "%s", judged.request.body.bytes);
        cr_expect_str_eq(list(&judged, "redacted"), kinds);
        cr_expect_eq(json_number(judged.question, "size"), (int64_t)strlen(sent));
    }
}

Test(request, each_shape_is_found) {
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

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        cleanup(freep) char *body = format("['\xc3\xa9%s%0*d']", keys[i].start, keys[i].digits, 7);
        cleanup(freep) char *ending = format("[masked:%s]\"]", keys[i].kind);
        cleanup(judged_release) struct judged judged = judge("/m", JSON, body, NULL);

        assert_has(judged.request.body.bytes, ending);
    }
}

Test(request, code_and_images_pass_unchanged) {
    cleanup(freep) char *image = format("['data:image/png;base64,%0300d/AIza%035d+-hf_%030d']", 0, 0, 0);
    const char *const bodies[] = {
        image,
        "{'max_tokens':5,'next_page_token':'" BASE64_40 "','_meta':{'progressToken':'abc'}}",
        "['token = next(); password=getpass()\\nAuthorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE']",
        "['if line == \\'" KEY_START "\\':\\n    return parse(rest)']",
        "['postgres://app:${PASSWORD}@db/task-runner-configuration-of-the-cluster']",
    };

    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        cleanup(judged_release) struct judged judged = judge("/m", JSON, bodies[i], NULL);
        cleanup(freep) char *sent = requote(bodies[i]);

        cr_expect_str_eq(judged.request.body.bytes, sent);
    }
}

Test(request, the_target_and_headers_are_masked_and_the_record_hides_more) {
    cleanup(judged_release) struct judged judged =
        judge("/m/" AWS_KEY "?a=%22" AWS_KEY "&token=abc", "x " AWS_KEY,
              "{'method':'tools/call','params':{'name':'a','arguments':{'password':'abc','n':1}}}", NULL);
    cleanup(buffer_release) struct buffer sent = {0};

    uri_encode(&judged.request.target, &sent);
    request_write_head(&judged.request, &sent);
    assert_has(sent.bytes,
               "/%5Bmasked:aws-key%5D?a=%22%5Bmasked%3Aaws-key%5D&token=abcContent-Type: x [masked:aws-key]");
    assert_has(judged.request.body.bytes, "\"password\":\"abc\"");
    cr_expect_str_eq(json_text(judged.question, "path"), "/[masked:aws-key]");
    assert_has(json_text(judged.question, "query"), "&token=[masked:secret]");
    cr_expect_str_eq(json_text(judged.question, "arguments"), "{\"password\":[masked:secret],\"n\":1}");
}

Test(request, a_pattern_that_cannot_finish_refuses) {
    cleanup(freep) char *zeros = format("%0*d", MAX_MASKS + 1, 0);
    const char *const cases[][3] = {
        {"(", "a", "unredactable"}, {"(0+)+[12]", zeros + MAX_MASKS - 60, "unredactable"}, {"0", zeros, "unredactable"},
        {"0", zeros + 1, "none"},   {"(?:0|11)+", zeros + MAX_MASKS - 20000, "none"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(judged_release) struct judged judged = judge("/m", "text/plain", cases[i][1], cases[i][0]);

        cr_expect_str_eq(judged.request.fault ?: "none", cases[i][2], "case %zu", i);
    }
}

Test(request, a_pattern_is_found_at_any_offset) {
    for (int offset = 250; offset < 262; offset++) {
        cleanup(freep) char *body = format("%*s\xc3\xa9T-12", offset, "");
        cleanup(judged_release) struct judged judged = judge("/m", "text/plain", body, "(*UTF)\\x{e9}T-\\d+");

        cr_expect_str_eq(judged.request.body.bytes + offset, "[masked:own]");
    }
}

Test(request, a_key_without_its_end_takes_only_its_own_lines) {
    static const char *const cases[][2] = {
        {"a " KEY_START "\n" BASE64_40 "\n" BASE64_40 "\nab+c\nNow mend it.", "a [masked:private-key]\nNow mend it."},
        {"1 " KEY_START "\n2 " BASE64_40 "\n3 " BASE64_40 "==\nSo far.", "1 [masked:private-key]\nSo far."},
        {KEY_START "\\n" BASE64_40 "\\n" BASE64_40 "\\nabc'; run()", "[masked:private-key]\"; run()"},
        {KEY_START "\n" BASE64_40 "\n-----BEGIN CERTIFICATE-----\n" BASE64_40 "\n-----END CERTIFICATE-----",
         "[masked:private-key]\n-----BEGIN CERTIFICATE-----\n" BASE64_40 "\n-----END CERTIFICATE-----"},
        {"-" KEY_START "\n-" BASE64_40 "\n-ab\n------END RSA PRIVATE KEY-----\n+b", "-[masked:private-key]\n+b"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(judged_release) struct judged judged = judge("/m", "text/plain", cases[i][0], NULL);

        cr_expect_str_eq(judged.request.body.bytes, cases[i][1], "%s", judged.request.body.bytes);
    }
}

Test(request, signed_thinking_and_encoded_data_stay_as_they_are) {
    cleanup(freep) char *data = format("%0300d/T123456+A==", 0);
    cleanup(freep) char *lines = format("%076d\\n%076d\\n%076d\\r\\n/AIza%035d+T123456%028d\\nAA==\\n", 0, 0, 0, 0, 0);
    const struct {
        const char *before, *value, *after;
        bool stays;
    } cases[] = {
        {"[{'type':'thinking','thinking':'", AWS_KEY, "','signature':'c2ln'}]", true},
        {"{'signature':'c2ln','thinking':'", "T123456", "','type':'thinking','cache_control':{}}", true},
        {"[{'type':'thinking','thinking':'", AWS_KEY, "','signature':''}]", false},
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

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *body = format("%s%s%s", cases[i].before, cases[i].value, cases[i].after);
        cleanup(freep) char *given = requote(body);
        cleanup(judged_release) struct judged judged = judge("/m", JSON, body, "T\\d{6}");

        cr_expect_eq(text_equal(judged.request.body.bytes, given), cases[i].stays, "%s", judged.request.body.bytes);
    }
}

Test(request, no_kind_of_body_overrides_the_method) {
#define PARTS "multipart/form-data; boundary=x"
#define PART(header, content) "--x\r\n" header "\r\n\r\n" content "\r\n--x--\r\n"
    static const struct {
        const char *type, *body;
        bool is_refused;
    } cases[] = {
        {FORM, "a=1&_method=PUT", true},
        {FORM, "a=1&+.method=PUT", true},
        {FORM, "pay_method=PUT&a=_method", false},
        {JSON, "{'a':{},'_m\\u0065thod':'PUT'}", true},
        {JSON, "{'a':{'_method':'PUT'},'method':'_method'}", false},
        {PARTS, PART("Content-Disposition: form-data; name='_method'", "PUT"), true},
        {PARTS, PART("content-disposition:form-data;\r\n\tNAME=_METHOD", "PUT"), true},
        {PARTS, PART("Content-Disposition: form-data; name='_methods'; filename='_method'", "PUT"), false},
        {PARTS, PART("Content-Disposition: form-data; name='page'", " <input name='_method'>"), false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(judged_release) struct judged judged = judge("/m", cases[i].type, cases[i].body, NULL);

        cr_expect_str_eq(judged.request.fault ?: "none", cases[i].is_refused ? "malformed-request" : "none", "%s",
                         cases[i].body);
    }
}
