#include "report/html.h"

#include <openssl/sha.h>

#include "base/base64.h"

__asm__(".pushsection .rodata\nreport_style:\n.incbin \"src/report/style.css\"\n.byte 0\n.popsection");
extern const char report_style[] __attribute__((visibility("hidden")));

static void put_escaped(FILE *out, const char *text) {
    for (; text && *text; text++)
        if (strchr("<>&\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
}

static void put_grouped(FILE *out, int64_t number) {
    char digits[sizeof("-9223372036854775808")];
    int length = sprintf(digits, "%" PRId64, number);

    for (int i = 0; i < length; i++)
        fprintf(out, "%s%c", i > (number < 0) && (length - i) % 3 == 0 ? "," : "", digits[i]);
}

void html(FILE *out, const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    while (*pattern)
        if (text_after(pattern, "%s")) {
            put_escaped(out, va_arg(arguments, const char *));
            pattern += strlen("%s");
        } else if (text_after(pattern, NUMBER)) {
            put_grouped(out, va_arg(arguments, int64_t));
            pattern += strlen(NUMBER);
        } else {
            pattern += text_after(pattern, "%%") != NULL;
            fputc(*pattern++, out);
        }
    va_end(arguments);
}

void html_begin(FILE *out, const char *title, const char *body_class) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    cleanup(freep) char *hash =
        base64_encode(SHA256((const unsigned char *)report_style, strlen(report_style), digest), sizeof(digest));

    html(out,
         "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'sha256-%s'; "
         "base-uri 'none'; form-action 'none'\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>%s</title>\n",
         hash, title);
    fprintf(out, "<style>%s</style></head>\n<body class=\"%s\">\n", report_style, body_class);
}

void html_end(FILE *out) {
    html(out, "</body></html>\n");
}

void html_time(FILE *out, const char *time) {
    cleanup(freep) char *shown = time ? text_shown(time, sizeof("2026-03-01T09:30:00") - 1) : NULL;

    if (!shown)
        return;
    shown[strcspn(shown, "…")] = '\0';
    if (strchr(shown, 'T'))
        *strchr(shown, 'T') = ' ';
    html(out, "<time title=\"%s\">%s</time>", time, shown);
}

void html_badge(FILE *out, const char *word) {
    static const struct {
        const char *word, *shown, *style;
    } badges[] = {
        {"allow", "allowed", "good"}, {"deny", "refused", "bad"},     {"passed", "passed", "good"},
        {"failed", "failed", "bad"},  {"signal", "signal", "bad"},    {"incident", "incident", "bad"},
        {"tier", "tier", "info"},     {"control", "control", "info"}, {"refusal", "refusal", "warning"},
        {"gap", "gap", "warning"},    {"live", "live", "info"},       {"leashed", "leashed", "warning"},
    };
    const char *style = "plain";

    for (size_t i = 0; word && i < COUNT_OF(badges); i++)
        if (text_equal(word, badges[i].word)) {
            word = badges[i].shown;
            style = badges[i].style;
        }
    if (word)
        html(out, "<span class=\"badge %s\">%s</span>", style, word);
}

void html_codes(FILE *out, json_object *array, size_t limit) {
    for_each_item (array, item) {
        if (index_of(item) < limit)
            html(out, "%s<code>%s</code>", index_of(item) ? ", " : "", json_object_get_string(item));
    }
    if (json_count(array) > limit)
        html(out, " and " NUMBER " more", (int64_t)(json_count(array) - limit));
}

void cell_text(FILE *out, json_object *row, const char *key) {
    html(out, "<bdi>%s</bdi>", json_text(row, key));
}

void cell_code(FILE *out, json_object *row, const char *key) {
    html(out, "<code>%s</code>", json_text(row, key));
}

void cell_time(FILE *out, json_object *row, const char *key) {
    html_time(out, json_text(row, key));
}

void cell_number(FILE *out, json_object *row, const char *key) {
    if (json_field(row, key, json_type_int))
        html(out, NUMBER, json_number(row, key));
}

void cell_badge(FILE *out, json_object *row, const char *key) {
    html_badge(out, json_text(row, key));
}

void cell_agent(FILE *out, json_object *row, const char *key) {
    const char *name = json_text(row, key) ?: json_text(row, "workload");

    html(out, "<span class=\"name\" title=\"%s\"><span class=\"faint\">%s%s</span>%s</span>", json_text(row, "run"),
         json_text(row, "workspace"), name ? "/" : "", name);
}

void html_table(FILE *out, json_object *rows, size_t first, const struct column *columns, const char *if_empty) {
    if (json_count(rows) <= first) {
        html(out, "<p class=\"faint\">%s</p>\n", if_empty);
        return;
    }
    html(out, "<div class=\"scroll\"><table><thead><tr>");
    for (const struct column *column = columns; column->write; column++)
        html(out, "<th class=\"%s\">%s</th>", column->write == cell_number ? "number" : "", column->heading);
    html(out, "</tr></thead><tbody>\n");
    for (size_t i = first; i < json_count(rows); i++) {
        html(out, "<tr>");
        for (const struct column *column = columns; column->write; column++) {
            html(out, "<td class=\"%s\">", column->write == cell_number ? "number" : column->key);
            column->write(out, json_object_array_get_idx(rows, i), column->key);
            html(out, "</td>");
        }
        html(out, "</tr>\n");
    }
    html(out, "</tbody></table></div>\n");
}

void html_omitted(FILE *out, json_object *report, const char *list) {
    int64_t count = json_number(part_in(report, "omitted"), list);

    if (count)
        html(out,
             "<p class=\"omitted\">" NUMBER
             " more did not fit. The totals count them, and <code>agentmon log</code> has them.</p>\n",
             count);
}
