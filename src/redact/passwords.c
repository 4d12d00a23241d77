/*
 * A program counts wherever it stands in a command, since any other may be there to start it: sudo, timeout, ssh,
 * `docker exec`. Its options count from there to the command's end.
 */

#include "redact/passwords.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>
#include <uthash.h>

#include "base/cleanup.h"
#include "base/memory.h"

#define CURL_SWITCHES "#012346BGIJLMNORSVZafgijklnpqsv"

/* Their operands are no commands, so `find . -name mysql -print` holds no password. */
#define RUNNING_NOTHING "chmod chown cp du find grep install journalctl ln ls mkdir mv rg rm rsync systemctl tar"

enum value_place {
    JOINED_OR_APART, /* -pX or -p X */
    JOINED,
    APART,
};

/* Lists are parted by blanks. An option such as --password needs no row, since its name gives it away. */
static const struct password_rule {
    const char *programs, *options;
    const char *switches; /* letters that take no value, and so may come first, as in -su */
    const char *subcommand;
    enum value_place place; /* for an option of one letter; a longer one takes the next word, or what follows `=` */
    char after;             /* the password is only what follows this in the value */
    bool starts_another;    /* its first operand is another program, with options of its own */
    bool is_harmless;       /* the value is no password, and no operand either */
} rules[] = {
    {.programs = "mysql mysqladmin mysqlbinlog mysqlcheck mysqldump mysqlimport mysqlpump mysqlsh mysqlshow mysqlslap "
                 "mysql_upgrade mariadb mariadb-admin mariadb-backup mariadb-binlog mariadb-check mariadb-dump "
                 "mariadb-import mariadb-show mariabackup xtrabackup mycli",
     .options = "-p",
     .place = JOINED,
     .switches = "ABCEHNXfnqrstv"},
    {.programs = "mysqladmin mariadb-admin", .options = "password"},
    {.programs = "7z 7za 7zr 7zz rar unrar", .options = "-p", .place = JOINED},
    {.programs = "sshpass", .options = "-p", .switches = "v", .starts_another = true},
    {.programs = "sshpass", .options = "-P", .starts_another = true, .is_harmless = true},
    {.programs = "curl",
     .options = "-u -U -E --user --proxy-user --cert --proxy-cert",
     .after = ':',
     .switches = CURL_SWITCHES},
    {.programs = "curl", .options = "-b", .after = '=', .switches = CURL_SWITCHES},
    {.programs = "http https xh", .options = "-a", .after = ':'},
    {.programs = "ab", .options = "-A -P", .after = ':'},
    {.programs = "docker podman nerdctl buildah skopeo helm oras crane regctl cosign oc az cf",
     .options = "-p",
     .subcommand = "login"},
    {.programs = "podman buildah skopeo", .options = "--creds --src-creds --dest-creds", .after = ':'},
    {.programs = "gh", .options = "-b --body", .subcommand = "secret"},
    {.programs = "redis-cli redis-benchmark valkey-cli valkey-benchmark keydb-cli",
     .options = "-a AUTH auth",
     .place = APART},
    {.programs = "redis-server valkey-server", .options = "--requirepass --masterauth"},
    {.programs = "mongo mongosh mongodump mongorestore mongoexport mongoimport mongofiles mongostat mongotop cqlsh "
                 "cypher-shell beeline rabbitmqadmin twine rdesktop useradd usermod",
     .options = "-p"},
    {.programs = "sqlcmd bcp osql tsql ipmitool mosquitto_pub mosquitto_sub mosquitto_rr", .options = "-P"},
    {.programs = "zip unzip zipcloak", .options = "-P", .switches = "0123456789ejoqr"},
    {.programs = "ldapsearch ldapadd ldapmodify ldapdelete ldapmodrdn ldapcompare ldapwhoami ldappasswd",
     .options = "-w",
     .switches = "LZvx"},
    {.programs = "ldappasswd slappasswd", .options = "-a -s"},
    {.programs = "smbclient smbget smbcacls rpcclient net", .options = "-U --user", .after = '%'},
    {.programs = "lftp", .options = "-u --user", .after = ','},
    {.programs = "snmpget snmpgetnext snmpset snmpwalk snmpbulkget snmpbulkwalk", .options = "-c -A -X"},
    {.programs = "ssh-keygen", .options = "-N -P", .switches = "pqy"},
    {.programs = "openssl", .options = "-k -K -hmac", .place = APART},
    {.programs = "openssl", .options = "-passin -passout", .after = ':'},
    {.programs = "keytool jarsigner",
     .options = "-storepass -keypass -srcstorepass -deststorepass -srckeypass -destkeypass -new"},
};

_Static_assert(COUNT_OF(rules) <= 64, "a bit for each");

static struct program {
    uint64_t rules; /* none for those that run nothing */
    UT_hash_handle hh;
} * programs;

/* NOLINTBEGIN(bugprone-macro-parentheses): `word` is declared */
#define for_each_listed(word, size, list)                                                                              \
    for (const char *word = (list); ((size) = strcspn(word, " ")); (word) += (size) + ((word)[size] == ' '))
/* NOLINTEND(bugprone-macro-parentheses) */

static void index_list(const char *list, uint64_t rule) {
    struct program *program;
    size_t size;

    for_each_listed(name, size, list) {
        HASH_FIND(hh, programs, name, size, program);
        if (!program) {
            program = allocate(struct program);
            HASH_ADD_KEYPTR(hh, programs, name, size, program);
        }
        program->rules |= rule;
    }
}

static void index_programs(void) {
    index_list(RUNNING_NOTHING, 0);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        index_list(rules[i].programs, UINT64_C(1) << i);
}

static bool is_word(const char *word, size_t size, const char *wanted) {
    return size == strlen(wanted) && memcmp(word, wanted, size) == 0;
}

/* Past the first word, /usr/bin/mysql and ./mysql are programs, and /var/lib/mysql is not. */
static const struct program *program_named(const char *word, size_t size, bool is_first) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *slash = memrchr(word, '/', size), *name = slash ? slash + 1 : word;
    struct program *program;

    if (slash && !is_first && !is_word(word, slash - word, ".") && (slash - word < 3 || !is_word(slash - 3, 3, "bin")))
        return NULL;
    size -= name - word;
    pthread_once(&once, index_programs);
    HASH_FIND(hh, programs, name, size, program);
    return program;
}

static void take_operand(struct command_words *command, const char *word, size_t size, bool is_value) {
    bool is_first = !is_value && !take_value(command->has_program, true);
    const struct program *program = program_named(word, size, is_first);
    uint64_t named = program ? program->rules : 0;

    command->runs_nothing = is_first && program && !named;
    for (uint64_t rest = named | command->in_force | command->before_subcommand; rest; rest &= rest - 1) {
        const struct password_rule *rule = &rules[__builtin_ctzll(rest)];
        uint64_t bit = rest & -rest;

        if (named & bit)
            *(rule->subcommand ? &command->before_subcommand : &command->in_force) |= bit;
        else if (rule->subcommand && is_word(word, size, rule->subcommand))
            command->in_force |= bit;
        else if (rule->starts_another)
            command->in_force &= ~bit;
    }
}

/* Returns where the value begins in the word, which is its end if the next word is the value. NULL for other words. */
static const char *value_of_option(const struct password_rule *rule, const char *word, size_t size) {
    const char *letter = word + 1, *end = word + size;
    size_t length;

    while (rule->switches && letter < end && *letter && strchr(rule->switches, *letter))
        letter++;
    for_each_listed(option, length, rule->options) {
        if (length > 2 && size >= length && memcmp(word, option, length) == 0 &&
            (size == length || word[length] == '='))
            return size == length ? end : word + length + 1;
        if (length == 2 && *word == '-' && letter < end && *letter == option[1] &&
            rule->place != (letter + 1 == end ? JOINED : APART))
            return letter + 1;
    }
    return NULL;
}

/* As in `docker run --name mongo -p 27017:27017`, where mongo is no program. */
static bool is_port_mapping(const char *value, const char *end) {
    const char *at = value;

    while (at < end && (isdigit((unsigned char)*at) || *at == '.' || *at == ':'))
        at++;
    return memchr(value, ':', at - value) && (at == end || is_word(at, end - at, "/tcp"));
}

static const char *password_in_value(const struct password_rule *rule, const char *value, const char *end) {
    if (rule->is_harmless || is_port_mapping(value, end))
        return NULL;
    if (rule->after) {
        const char *mark = memchr(value, rule->after, end - value);

        value = mark ? mark + 1 : end;
    }
    return value < end ? value : NULL;
}

const char *password_in_word(struct command_words *command, const char *word, size_t size) {
    const struct password_rule *waiting = take_ptr(command->waiting);
    const char *end = word + size;

    if (size == 0)
        return NULL;
    if (command->runs_nothing) {
        if (is_word(word, size, "-exec") || is_word(word, size, "-execdir"))
            *command = (struct command_words){.has_program = true};
        return NULL;
    }
    /* With no value, many programs ask for the password. */
    if (waiting && !(size > 2 && is_word(word, 2, "--")))
        return password_in_value(waiting, word, end);
    for (uint64_t rest = command->in_force; rest; rest &= rest - 1) {
        const struct password_rule *rule = &rules[__builtin_ctzll(rest)];
        const char *value = value_of_option(rule, word, size);

        if (value == end)
            command->waiting = rule;
        if (value)
            return password_in_value(rule, value, end);
    }
    /* A command may be a value, as in `--rsh=sshpass -p X ssh`. */
    const char *equals = memrchr(word, '=', size), *operand = equals ? equals + 1 : word;
    if (operand < end && *operand != '-')
        take_operand(command, operand, end - operand, equals != NULL);
    return NULL;
}
