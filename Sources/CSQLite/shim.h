#include <sqlite3.h>
#include <stddef.h>

// Swift can import neither these macros nor variadic functions.

static inline int syncd_bind_text(sqlite3_stmt *statement, int index, const void *text, size_t count, int copy) {
    // A null pointer would bind NULL and not the empty string.
    return sqlite3_bind_text64(statement, index, count ? text : "", count, copy ? SQLITE_TRANSIENT : SQLITE_STATIC,
                               SQLITE_UTF8);
}

static inline int syncd_bind_blob(sqlite3_stmt *statement, int index, const void *blob, size_t count, int copy) {
    return sqlite3_bind_blob64(statement, index, count ? blob : "", count, copy ? SQLITE_TRANSIENT : SQLITE_STATIC);
}

static inline int syncd_db_config(sqlite3 *database, int option, int value) {
    return sqlite3_db_config(database, option, value, (int *)0);
}

static inline int syncd_config(int option, int value) { return sqlite3_config(option, value); }

static inline int syncd_config_allocator(sqlite3_mem_methods methods) {
    return sqlite3_config(SQLITE_CONFIG_MALLOC, &methods);
}

static inline void syncd_result_text(sqlite3_context *context, const void *text, size_t count) {
    sqlite3_result_text64(context, count ? text : "", count, SQLITE_TRANSIENT, SQLITE_UTF8);
}
