// An allocator in the shape that SQLite takes, which can hold one thread to a budget.
#pragma once

void *syncd_heap_allocate(int size);
void *syncd_heap_resize(void *block, int size);
void syncd_heap_free(void *block);
int syncd_heap_size(void *block);

/// From now on the calling thread may hold this many more bytes. A negative number lifts the limit.
void syncd_heap_limit_thread(long bytes);
