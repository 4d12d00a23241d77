#include "top/model.h"

#include "base/memory.h"
#include "top/item.h"

void model_set_alerts(struct model *model, json_object *alerts) {
    for_each_element (alerts, element)
        item_identify(element, (const char *const[]){"id", NULL});
    json_object_put(take_value(model->alerts, json_object_get(alerts)));
}

void model_add_event(struct model *model, json_object *event) {
    if (field_is(event, "type", "feed")) {
        text_replace(&model->feed_problem, json_text(event, "problem"));
        return;
    }
    if (field_is(event, "type", "skipped"))
        model->skipped += json_number(event, "count");
    if (!json_text(event, "time"))
        json_set_time(event, "time", clock_wall());
    feed_add(&model->feed, event);
}

void model_set_answer(struct model *model, const char *text, bool is_error) {
    text_replace(&model->answer, text);
    model->answer_is_error = is_error;
}

json_object *model_held(const struct model *model, const char *id) {
    return field_is(model->held, "id", id) ? model->held : NULL;
}

void model_release(struct model *model) {
    json_object_put(model->held);
    roster_release(&model->roster);
    feed_release(&model->feed);
    json_object_put(model->node);
    json_object_put(model->alerts);
    free(model->trouble);
    free(model->feed_problem);
    free(model->answer);
}
