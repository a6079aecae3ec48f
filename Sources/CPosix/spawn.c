#define _GNU_SOURCE
#include "CPosix.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

static int start(pid_t *child, char *const *words, char *const *variables, const char *directory, int out, int err) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out, 1);
    posix_spawn_file_actions_adddup2(&actions, err, 2);
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    posix_spawn_file_actions_addchdir_np(&actions, directory);

    // The signals that syncd holds back or ignores would be so in the child too.
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    int code = posix_spawnp(child, words[0], &actions, &attributes, words, variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

int syncd_spawn(char *const *words, char *const *variables, const char *directory, int *pipes) {
    int out[2], err[2];
    if (pipe2(out, O_CLOEXEC) != 0) return -1;
    pid_t child = -1;
    int code = pipe2(err, O_CLOEXEC) == 0 ? 0 : errno;
    if (code == 0) {
        code = start(&child, words, variables, directory, out[1], err[1]);
        close(err[1]);
        if (code != 0) close(err[0]);
    }
    close(out[1]);
    if (code != 0) {
        close(out[0]);
        errno = code;
        return -1;
    }
    pipes[0] = out[0];
    pipes[1] = err[0];
    return child;
}
