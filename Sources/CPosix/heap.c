#include "syncd_heap.h"

#include <malloc.h>
#include <stdbool.h>

static _Thread_local struct {
    bool is_limited;
    long left;
} budget;

void syncd_heap_limit_thread(long bytes) {
    budget.is_limited = bytes >= 0;
    budget.left = bytes;
}

int syncd_heap_size(void *block) { return (int)malloc_usable_size(block); }

void *syncd_heap_allocate(int size) { return budget.is_limited ? syncd_heap_resize(NULL, size) : malloc(size); }

void *syncd_heap_resize(void *block, int size) {
    if (!budget.is_limited) return realloc(block, size);
    long available = budget.left + syncd_heap_size(block);
    void *resized = size <= available ? realloc(block, size) : NULL;
    if (resized) budget.left = available - syncd_heap_size(resized);
    return resized;
}

void syncd_heap_free(void *block) {
    if (budget.is_limited) budget.left += syncd_heap_size(block);
    free(block);
}
