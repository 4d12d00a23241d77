/* After a change of the rows, run this test with UPDATE_CRD=1 in the environment, and then `make manifests`. */

#include "base/file.h"
#include "base/text.h"
#include "policy/crd_writer.h"
#include "policy/reading.h"
#include "policy/support.h"

#define CRD "deploy/helm/agentmon/templates/crds/agentpolicies.yaml"
#define BEFORE "see tests/unit/policy/crd.c.\n"
#define AFTER "\n            status:\n"
#define INDENT 16

Test(policy_crd, the_chart_has_what_the_rows_say) {
    cleanup(freep) char *stored = NULL, *made = NULL;
    size_t size;

    cr_assert_eq(file_read(CRD, 1 << 20, &stored, NULL), 0);
    const char *before = strstr(stored, BEFORE), *after = strstr(stored, AFTER);
    cr_assert(before && after);

    FILE *out = must(open_memstream(&made, &size));
    fprintf(out, "%.*s" BEFORE, (int)(before - stored), stored);
    crd_write_properties(out, spec_fields, INDENT);
    fputs(after + 1, out);
    fclose(out);

    if (getenv("UPDATE_CRD")) {
        cleanup(fclosep) FILE *file = fopen(CRD, "we");

        cr_assert(file && fputs(made, file) >= 0 && fflush(file) == 0);
    } else {
        cr_expect(text_equal(stored, made), CRD " is out of date: run this test with UPDATE_CRD=1");
    }
}
