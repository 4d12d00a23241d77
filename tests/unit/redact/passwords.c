#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "redact/arguments.h"
#include "redact/text.h"

#define HIDDEN "hunter2"

static char *replace_hidden(const char *text) {
    const char *at = strstr(text, HIDDEN);

    if (!at)
        return text_copy(text);
    cleanup(freep) char *rest = replace_hidden(at + strlen(HIDDEN));
    return format("%.*s" MASK("password") "%s", (int)(at - text), text, rest);
}

static void expect_script(const char *script, const char *expected) {
    char *arguments[] = {text_copy("sh"), text_copy("-c"), text_copy(script)};
    cleanup(freep) char *as_text = redact_text(script, strlen(script), NULL);

    redact_arguments_knowing(arguments, COUNT_OF(arguments), NULL);
    cr_expect_str_eq(arguments[2], expected, "%s gave %s", script, arguments[2]);
    cr_expect_str_eq(as_text ?: script, expected, "%s gave %s", script, as_text);
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        free(arguments[i]);
}

/* Just HIDDEN is masked: in the words as arguments, in a script, and in a script within that. */
static void expect_command(const char *command) {
    cleanup(freep) char *copy = text_copy(command), *expected = replace_hidden(command), *joined = text_copy("");
    cleanup(freep) char *nested = format("cd /a && eval '%s' </dev/null", command), *masked = replace_hidden(nested);
    char *arguments[24];
    size_t count = 0;

    for (char *rest = copy; rest;)
        arguments[count++] = text_copy(strsep(&rest, " "));
    redact_arguments_knowing(arguments, count, NULL);
    for (size_t i = 0; i < count; i++) {
        free(take_value(joined, format("%s%s%s", joined, i ? " " : "", arguments[i])));
        free(arguments[i]);
    }
    cr_expect_str_eq(joined, expected, "%s gave %s", command, joined);
    expect_script(command, expected);
    expect_script(nested, masked);
}

Test(redact_passwords, everyday_tools_give_theirs_away) {
    static const char *const commands[] = {
        "mysql -u root -phunter2 shop",
        "/usr/bin/mariadb-dump -qphunter2 shop",
        "mysqladmin -phunter2 password hunter2",
        "sshpass -p hunter2 ssh -p 22 host",
        "sshpass -P phrase -phunter2 scp -p a host:",
        "curl -su ann:hunter2 https://example.com",
        "curl -fsSLuann+x:hunter2 -U bob:hunter2 -E a.pem:hunter2 -b id=hunter2 host",
        "docker --context a login -u mysql -p hunter2 example.com",
        "helm registry login -phunter2 example.com",
        "skopeo copy --src-creds=ann:hunter2 a b",
        "gh secret set NAME -b hunter2",
        "redis-cli -h cache -p 6379 -a hunter2 ping",
        "redis-cli AUTH hunter2",
        "mongosh -u ann -p hunter2 shop",
        "sqlcmd -S db -U sa -P hunter2",
        "ldapsearch -xw hunter2 -b dc=a",
        "smbclient //host/a -U ann%hunter2",
        "lftp -u ann,hunter2 host",
        "zip -rP hunter2 a.zip a",
        "7z a -phunter2 a.7z",
        "ssh-keygen -N hunter2 -f key",
        "openssl enc -k hunter2 -passin pass:hunter2",
        "keytool -list -storepass hunter2",
    };

    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expect_command(commands[i]);
}

Test(redact_passwords, a_tool_may_be_started_by_another) {
    expect_command("sudo -E timeout 5 /opt/db/bin/mysql -phunter2");
    expect_command("docker exec -it db redis-cli -a hunter2");
    expect_command("ssh -p 22 host ./mysql -phunter2");
    expect_command("find . -name mysql -print -exec unzip -P hunter2 {} +");
}

Test(redact_passwords, the_same_options_are_ordinary_elsewhere) {
    static const char *const commands[] = {
        "mkdir -p src/mongo",
        "mkdir mongo -p a",
        "ssh -p 22 host",
        "sshpass -e ssh -p 22 host",
        "docker run -p 80:80 -p 8080 nginx",
        "docker run --name mongo -p 127.0.0.1:27017:27017 mongo",
        "docker run --name mysql -p3306:3306/tcp mysql",
        "mysql -P 3306 -p shop",
        "mysql -uphil -Dproducts",
        "mongosh -p --host db",
        "redis-cli -p 6379 get a",
        "curl -su ann -ou:a -b jar https://example.com",
        "openssl req -key a.pem -keyout b.pem",
        "find /var/lib -name mysql -print",
        "stat /var/lib/mysql -pretty",
        "LANG=C systemctl show mysql -pMainPID",
        "gh pr create -b text",
    };

    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expect_command(commands[i]);
}

Test(redact_passwords, a_script_is_split_as_a_shell_would) {
    static const char *const scripts[] = {
        "mongosh shop; mkdir -p a && mongosh | tee -p b\nmongosh & cp -p c d",
        "mysql -e 'select 1; select 2' -h $(hostname) 2>&1 -phunter2|wc",
        "docker login \\\n  -p \\\n  \"hunter2\" example.com",
        "ls $(mysql -phunter2) `redis-cli -a hunter2`",
        "ssh host \"sh -c \\\"mysql '-phunter2'\\\"\"",
        "rsync --rsh=\"sshpass -p hunter2 ssh -p 22\" -p a host:",
        "TOOL=ls mysql -phunter2",
        "ssh-keygen -N '' key",
        "{\"command\":\"cd a\\nmysql -phunter2\",\"n\":1}",
        "{ \"command\": \"redis-cli\", \"args\": [\"-a\", \"hunter2\", \"-p\", \"22\"]}",
    };

    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        cleanup(freep) char *expected = replace_hidden(scripts[i]);

        expect_script(scripts[i], expected);
    }
    expect_script("eval 'mysql -p'\"'\"'a b;c'\"'\"' shop'", "eval 'mysql -p'\"'\"'[masked:password]'\"'\"' shop'");
}
