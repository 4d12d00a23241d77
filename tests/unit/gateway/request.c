/* The tools and the form of bodies, as request_finish judges them. A single quote here stands for a double one. */

#include "gateway/judged.h"
#include "gateway/model.h"
#include "gateway/scan.h"
#include "gateway/tools.h"

TestSuite(request, .fini = judged_reset);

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
         "['provider:web_fetch','provider:web_search']"},
        {"{'tools':[{'type':'mcp_toolset','mcp_server_name':'a'}],'mcp_servers':[{'name':'a','url':'https://h/"
         "m?k=1'}]}",
         "['mcp:https://h/m']"},
        {"{'requests':[{'params':{'tools':[{'name':'a'}]}},{'params':{'tools':[{'name':'b'}]}}]}", "['a','b']"},
        {"{'messages':[{'content':[{'type':'tool_addition','tool':{'definition':{'name':'a'}}},"
         "{'type':'tool_use','name':'old','input':{'tools':[{'name':'x'}]}}]},{'content':'text'}]}",
         "['a']"},
        {"{'tools':[{'type':'function','function':{'name':'a'},'name':'b'},{'type':'custom','custom':{'name':'c'}}],"
         "'functions':[{'name':'d'}],'web_search_options':{}}",
         "['provider:web_search','b','a','c','d']"},
        {"{'tools':[{'type':'namespace','name':'n','tools':[{'type':'function','name':'a'}]},"
         "{'type':'mcp','server_label':'a','connector_id':'connector_gmail'}]}",
         "['a','mcp:connector_gmail']"},
        {"{'input':[{'type':'additional_tools','tools':[{'type':'shell'}]},"
         "{'type':'mcp_list_tools','tools':[{'name':'old'}]}]}",
         "['provider:shell']"},
        /* No type hides a function. */
        {"{'tools':[{'type':'function','function':{'name':'a','type':'namespace'}},"
         "{'type':'mcp_toolset','custom':{'name':'b','type':'mcp_toolset'}},{'type':'namespace','name':'c'},"
         "{'type':'namespace','name':'d','tools':[],'input_schema':{}}],'functions':[{'name':'e','type':'namespace'}]}",
         "['a','b','c','d','e']"},
        {"{'messages':[{'type':'mcp_list_tools','content':[{'tool':{'definition':{'name':'a'}}}]}]}", "['a']"},
        /* What the client runs has a plain name, and no function can take one of the provider's. */
        {"{'tools':[{'type':'bash_20250124','name':'bash'},{'type':'shell','environment':{'type':'local'}},"
         "{'type':'tool_search','execution':'client'},{'type':'apply_patch'}]}",
         "['bash','shell','tool_search','apply_patch']"},
        {"{'tools':[{'name':'shell'},{'type':'shell','environment':{'type':'container_auto'}},{'type':'tool_search'},{'"
         "type':'new_thing'}]}",
         "['shell','provider:shell','provider:tool_search','provider:new_thing']"},
        {"{'tools':[{'name':'provider:shell'},{'name':'mcp:https://h'},{'name':'function:url:a'}]}",
         "['function:provider:shell','function:mcp:https://h','function:function:url:a']"},
        {"{'tools':[{'type':'mcp','tunnel_id':'t1'},{'type':'mcp_server','url':'https://h/m'}]}",
         "['mcp:t1','mcp:https://h/m']"},
        /* Gemini. */
        {"{'tools':[{'functionDeclarations':[{'name':'a'}],'googleSearch':{},'codeExecution':null},{'url_context':{},'"
         "computerUse':{}},"
         "{'mcpServers':[{'name':'s','streamableHttpTransport':{'url':'https://h/"
         "m'}}]}],'toolConfig':{'functionCallingConfig':{}}}",
         "['provider:google_search','a','provider:url_context','computer_use','mcp:https://h/m']"},
        {"{'generateContentRequest':{'tools':{'function_declarations':{'name':'a'}}}}", "['a']"},
        {"{'agent':'deep-research','input':'a'}", "['provider:agent']"},
        /* URLs as sources. */
        {"{'images':[{'image_url':'https://generativelanguage.googleapis.com/v1beta/files/a?key=b'}]}",
         "['url:https://generativelanguage.googleapis.com']"},
        {"{'messages':[{'content':[{'type':'image','source':{'type':'url','url':'https://a/"
         "x?y'}},{'type':'tool_result','content':"
         "[{'source':{'type':'content','content':[{'source':{'url':'http://b:81#x'}}]}}]},{'image_url':{'url':'https://"
         "a@c/'}},{'image_url':'//d/'}]}]}",
         "['url:https://a','url:http://b:81','url:https://a@c','url:']"},
        {"{'input':[{'content':[{'file_url':'https://a/x'}]},{'output':[{'image_url':'https://"
         "b'}]},{'type':'video','uri':'gs://c/x'},"
         "{'result':[{'type':'image','uri':'https://d'}]}],'prompt':{'variables':{'v':{'file_url':'https://e'}}}}",
         "['url:https://a','url:https://b','url:gs://c','url:https://d','url:https://e']"},
        {"{'contents':[{'parts':[{'fileData':{'fileUri':'https://a/"
         "x'}},{'function_response':{'parts':[{'file_data':{'file_uri':'https://b'}}]}}]}]}",
         "['url:https://a','url:https://b']"},
        {"{'messages':[{'content':[{'image_url':{'url':'data:image/"
         "png;base64,AA'}},{'type':'search_result','source':'https://a'},"
         "{'content':[{'type':'web_search_result','url':'https://a'}]},{'type':'tool_use','input':{'file_url':'https://"
         "a'}}]}],"
         "'input':[{'result':{'file_url':'https://a'}}],"
         "'contents':[{'parts':[{'fileData':{'fileUri':'https://generativelanguage.googleapis.com/v1beta/files/"
         "a'}}]}]}",
         "[]"},
        {"{'input':'\\ud83d','tools':null,'metadata':{'tools':'x'}}", "[]"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(judged_release) struct judged judged = judge(MESSAGES, JSON "; charset=UTF-8", cases[i][0]);
        cleanup(freep) char *expected = requote(cases[i][1]);

        cr_expect_str_eq(list(&judged, "tools"), expected, "%s", json_line(judged.question));
        cr_expect_null(json_text(judged.question, "opaque"), "%s", cases[i][0]);
    }
}

Test(request, only_a_request_for_a_model_has_a_providers_tools) {
    static const struct {
        const char *target, *type, *body, *tools;
        bool must_be_understood;
    } cases[] = {
        {"/m/sheds", JSON, "{'tools':[{'type':'saw'}],'content':[{'image_url':'https://a'}]}", "['saw']", false},
        {"/m/sheds", JSON, "{'model':'m','input':'','tools':[{'type':'saw'}]}", "['provider:saw']", false},
        {"/m/sheds", JSON, "{'model':'m','messages':[],'tools':['saw']}", "[]", true},
        {"/m/jobs", JSON, "{'model':'x','tools':[{'type':'lint'}]}", "['lint']", false},
        {"/m/jobs", JSON, "{'model':'x','tools':['lint']}", "[]", false},
        {"/m/predict", JSON, "{'model':'resnet','batch':32}", "[]", false},
        {"/m/predict", JSON, "{'model':'resnet','input':[1],'batch':32}", "[]", false},
        {"/m/models/a:batchGenerateContent", JSON, "{'batch':{}}", "[]", true},
        {"/m/models/a:batchEmbedContents", JSON, "{,}", "[]", true},
        {"/m/src/messages.c", "text/plain", "/* a */ int a[] = {1};", "[]", false},
        {"/m/src/generateContent.json", JSON, "{,}", "[]", false},
        {"/m/messages.d/messages", JSON, "{,}", "[]", true},
        {"/m/conversations/1/files", "image/jpeg", "\xff\xd8\xff\xe0{", "[]", false},
        {MESSAGES, JSON, "/* a */ {}", "[]", true},
        {"/m/V1/Responses/", JSON, "{'tools':[{'type':'saw'}]}", "['provider:saw']", false},
        {"/m/sheds", JSON, "{'a':1,'a':2}", "[]", false},
        {MESSAGES, JSON, "{'tools':[{'type':'saw'}],'tools':[]}", "[]", true},
        {MESSAGES, "text/plain", " {tools:[{googleSearch:{}}]}", "[]", true},
        {MESSAGES, JSON, "\xff\xfe{", "[]", true},
        {"/m/models/a:generateContent", "application/x-protobuf", "\n\1a", "[]", true},
        {MESSAGES, "multipart/form-data; boundary=x", "--x--", "[]", false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(judged_release) struct judged judged = judge(cases[i].target, cases[i].type, cases[i].body);
        cleanup(freep) char *expected = requote(cases[i].tools);

        cr_expect_str_eq(list(&judged, "tools"), expected, "%s", json_line(judged.question));
        cr_expect_eq(json_flag(judged.question, "forModel"), cases[i].must_be_understood, "%s", cases[i].body);
    }
}

Test(request, wide_json_is_told_from_other_bodies_with_nuls) {
#define MIGHT_READ(text) model_might_read(&(struct buffer){.bytes = (char[]){text}, .size = sizeof(text) - 1}, "")
    cr_expect(MIGHT_READ("{\0}\0"));
    cr_expect(MIGHT_READ("\0 \0{\0}"));
    cr_expect(MIGHT_READ("\0\0\xfe\xff\0\0\0{"));
    cr_expect(MIGHT_READ("/\0/\0\n\0{\0}\0"));
    cr_expect_not(MIGHT_READ("\0\0\0 ftypisom{"));
    cr_expect_not(MIGHT_READ("\xff\xfeh\0i\0"));
    cr_expect_not(MIGHT_READ(" \n"));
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
        {"{'tools':[{'functionDeclarations':[{'description':'a'}]}]}"},
        {"{'toolConfig':{'tools':[{'toolSpec':{'name':'a'}}]}}"},
        {"{'model':'m','contents':[],'batch':{}}"},
        {"{'model':'m','messages':[{'content':[{'source':{'URL':'https://h'}}]}]}"},
        {"{'model':'m','messages':[{'content':[{'source':{'url':'data:\\u0000'}},{'file_url':'\\u0000'}]}]}"},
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
        cleanup(judged_release) struct judged judged = judge("/m", cases[i][1] ?: JSON, cases[i][0]);

        cr_expect_not_null(json_text(judged.question, "opaque"), "%s", cases[i][0]);
        cr_expect_null(judged.request->fault);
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

        cleanup(judged_release) struct judged nested = judge("/m", JSON, deep.bytes);
        cleanup(judged_release) struct judged listed = judge("/m", JSON, many.bytes);
        cleanup(freep) char *name = format("{'tools':[{'name':'%0*d'}]}", MAX_TOOL_NAME_BYTES + extra, 0);
        cleanup(judged_release) struct judged named = judge("/m", JSON, name);
        cr_expect_eq(strstr(json_text(named.question, "opaque") ?: "", "256 bytes") != NULL, extra);
        cr_expect_eq(nested.request->fault != NULL, extra);
        cr_expect_eq(json_text(listed.question, "opaque") != NULL, extra);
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
        cleanup(judged_release) struct judged judged = judge("/m", cases[i].type, cases[i].body);

        cr_expect_str_eq(judged.request->fault ?: "none", cases[i].is_refused ? "malformed-request" : "none", "%s",
                         cases[i].body);
    }
}
