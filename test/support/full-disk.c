// Preloaded, this makes a disk full without mounting one. While the file named by $FULL_DISK holds some text, every
// write to a regular file with that text in its path fails with ENOSPC. Files can still be made, as on a real disk.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static int is_full(int descriptor) {
  char part[PATH_MAX] = "", path[PATH_MAX] = "", link[64];
  const char *control = getenv("FULL_DISK");
  int file = control ? open(control, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return 0;
  ssize_t length = read(file, part, sizeof part - 1);
  close(file);
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return length > 0 && readlink(link, path, sizeof path - 1) > 0 && strstr(path, part);
}

#define GUARD(name, parameters, arguments)              \
  ssize_t name parameters {                             \
    static ssize_t(*real) parameters;                   \
    if (!real) real = dlsym(RTLD_NEXT, #name);          \
    if (!is_full(to)) return real arguments;            \
    errno = ENOSPC;                                     \
    return -1;                                          \
  }

GUARD(write, (int to, const void *bytes, size_t size), (to, bytes, size))
GUARD(writev, (int to, const struct iovec *parts, int count), (to, parts, count))
GUARD(pwrite, (int to, const void *bytes, size_t size, off_t at), (to, bytes, size, at))
GUARD(pwrite64, (int to, const void *bytes, size_t size, off64_t at), (to, bytes, size, at))
