#include "CPage.h"

#include <string.h>

// SwiftPM's own embedding makes Swift arrays, which take minutes to compile.
#pragma clang diagnostic ignored "-Wc23-extensions"

static const struct {
    const char *path;
    const unsigned char *text;
} files[] = {
    {"core/api.js", (const unsigned char[]){
#embed "../../web/core/api.js"
    , 0}},
    {"core/dom.js", (const unsigned char[]){
#embed "../../web/core/dom.js"
    , 0}},
    {"core/grammar.js", (const unsigned char[]){
#embed "../../web/core/grammar.js"
    , 0}},
    {"core/live.js", (const unsigned char[]){
#embed "../../web/core/live.js"
    , 0}},
    {"core/route.js", (const unsigned char[]){
#embed "../../web/core/route.js"
    , 0}},
    {"core/schema.js", (const unsigned char[]){
#embed "../../web/core/schema.js"
    , 0}},
    {"core/token.js", (const unsigned char[]){
#embed "../../web/core/token.js"
    , 0}},
    {"core/wording.js", (const unsigned char[]){
#embed "../../web/core/wording.js"
    , 0}},
    {"icon.svg", (const unsigned char[]){
#embed "../../web/icon.svg"
    , 0}},
    {"index.html", (const unsigned char[]){
#embed "../../web/index.html"
    , 0}},
    {"main.js", (const unsigned char[]){
#embed "../../web/main.js"
    , 0}},
    {"parts/commands.js", (const unsigned char[]){
#embed "../../web/parts/commands.js"
    , 0}},
    {"parts/facet.js", (const unsigned char[]){
#embed "../../web/parts/facet.js"
    , 0}},
    {"parts/feed-card.js", (const unsigned char[]){
#embed "../../web/parts/feed-card.js"
    , 0}},
    {"parts/filters.js", (const unsigned char[]){
#embed "../../web/parts/filters.js"
    , 0}},
    {"parts/graph-layout.js", (const unsigned char[]){
#embed "../../web/parts/graph-layout.js"
    , 0}},
    {"parts/graph.js", (const unsigned char[]){
#embed "../../web/parts/graph.js"
    , 0}},
    {"parts/navigation.js", (const unsigned char[]){
#embed "../../web/parts/navigation.js"
    , 0}},
    {"parts/notices.js", (const unsigned char[]){
#embed "../../web/parts/notices.js"
    , 0}},
    {"parts/related.js", (const unsigned char[]){
#embed "../../web/parts/related.js"
    , 0}},
    {"parts/row-grid.js", (const unsigned char[]){
#embed "../../web/parts/row-grid.js"
    , 0}},
    {"parts/row-query.js", (const unsigned char[]){
#embed "../../web/parts/row-query.js"
    , 0}},
    {"parts/runs.js", (const unsigned char[]){
#embed "../../web/parts/runs.js"
    , 0}},
    {"parts/timeline.js", (const unsigned char[]){
#embed "../../web/parts/timeline.js"
    , 0}},
    {"parts/values.js", (const unsigned char[]){
#embed "../../web/parts/values.js"
    , 0}},
    {"styles/base.css", (const unsigned char[]){
#embed "../../web/styles/base.css"
    , 0}},
    {"styles/feeds.css", (const unsigned char[]){
#embed "../../web/styles/feeds.css"
    , 0}},
    {"styles/layout.css", (const unsigned char[]){
#embed "../../web/styles/layout.css"
    , 0}},
    {"styles/model.css", (const unsigned char[]){
#embed "../../web/styles/model.css"
    , 0}},
    {"styles/rows.css", (const unsigned char[]){
#embed "../../web/styles/rows.css"
    , 0}},
    {"views/feeds.js", (const unsigned char[]){
#embed "../../web/views/feeds.js"
    , 0}},
    {"views/model.js", (const unsigned char[]){
#embed "../../web/views/model.js"
    , 0}},
    {"views/row.js", (const unsigned char[]){
#embed "../../web/views/row.js"
    , 0}},
    {"views/rows.js", (const unsigned char[]){
#embed "../../web/views/rows.js"
    , 0}},
    {"views/sign-in.js", (const unsigned char[]){
#embed "../../web/views/sign-in.js"
    , 0}},
    {"views/sql.js", (const unsigned char[]){
#embed "../../web/views/sql.js"
    , 0}},
};

const char *syncd_page_file(const char *path) {
    for (size_t index = 0; index < sizeof files / sizeof *files; index++) {
        if (strcmp(files[index].path, path) == 0) return (const char *)files[index].text;
    }
    return NULL;
}
