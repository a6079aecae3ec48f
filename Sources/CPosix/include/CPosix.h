// What Swift's Glibc module lacks.
#pragma once

#include "syncd_heap.h"
#include "syncd_process.h"

int syncd_open(const char *path, int flags, unsigned mode);

/// A file in `directory` that has no name, so that nothing is left of it after a kill.
int syncd_open_unnamed(const char *directory);

/// Starts to write the file's changed pages to disk, and does not wait for them.
void syncd_start_writeback(int file);
