// A FUSE disk that keeps its files in the folder $ODD_DISK. Like a Mac's, it keeps the case of a name and finds it by
// any. Like exFAT, it has no hard links, and with $NO_SYMLINKS no symbolic ones.
#define _GNU_SOURCE
#define FUSE_USE_VERSION 31
#include <dirent.h>
#include <errno.h>
#include <fuse3/fuse.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct fuse_file_info *Open;

// The path as it is stored, as far as it exists.
static char *stored(const char *path, char *out) {
  struct stat stats;
  sprintf(out, ".%s", path);
  if (lstat(out, &stats) == 0) return out;
  for (char *name = out + 2, *end; *name; name = end + (*end != 0)) {
    end = strchrnul(name, '/');
    name[-1] = 0;
    DIR *folder = opendir(out);
    name[-1] = '/';
    if (!folder) break;
    for (struct dirent *entry; (entry = readdir(folder));)
      if (strlen(entry->d_name) == (size_t)(end - name) && strncasecmp(entry->d_name, name, end - name) == 0)
        memcpy(name, entry->d_name, end - name);
    closedir(folder);
  }
  return out;
}

#define AT(path) stored(path, (char[PATH_MAX]){0})

static int answer(long result) { return result < 0 ? -errno : result; }

static int on_getattr(const char *path, struct stat *stats, Open file) {
  return answer(file ? fstat(file->fh, stats) : lstat(AT(path), stats));
}
static int on_readlink(const char *path, char *text, size_t size) {
  int length = answer(readlink(AT(path), text, size - 1));
  if (length >= 0) text[length] = 0;
  return length < 0 ? length : 0;
}
static int on_readdir(const char *path, void *list, fuse_fill_dir_t add, off_t at, Open file, enum fuse_readdir_flags how) {
  DIR *folder = opendir(AT(path));
  if (!folder) return -errno;
  for (struct dirent *entry; (entry = readdir(folder));)
    add(list, entry->d_name, &(struct stat){.st_ino = entry->d_ino, .st_mode = DTTOIF(entry->d_type)}, 0, 0);
  return closedir(folder);
}
static int on_rename(const char *from, const char *to, unsigned flags) {
  char *source = AT(from), *target = AT(to);
  if (strcmp(source, target) == 0) strcpy(strrchr(target, '/'), strrchr(to, '/'));
  return answer(renameat2(AT_FDCWD, source, AT_FDCWD, target, flags));
}
static int on_create(const char *path, mode_t mode, Open file) {
  int descriptor = open(AT(path), file->flags, mode);
  file->fh = descriptor;
  return descriptor < 0 ? -errno : 0;
}
static int on_open(const char *path, Open file) { return on_create(path, 0, file); }
static int on_release(const char *path, Open file) { return close(file->fh); }
static int on_read(const char *path, char *bytes, size_t size, off_t at, Open file) {
  return answer(pread(file->fh, bytes, size, at));
}
static int on_write(const char *path, const char *bytes, size_t size, off_t at, Open file) {
  return answer(pwrite(file->fh, bytes, size, at));
}
static int on_truncate(const char *path, off_t size, Open file) {
  return answer(file ? ftruncate(file->fh, size) : truncate(AT(path), size));
}
static int on_utimens(const char *path, const struct timespec times[2], Open file) {
  return answer(utimensat(AT_FDCWD, AT(path), times, AT_SYMLINK_NOFOLLOW));
}
static int on_symlink(const char *target, const char *path) {
  return getenv("NO_SYMLINKS") ? -EPERM : answer(symlink(target, AT(path)));
}
static int on_link(const char *from, const char *to) { return -EPERM; }
static int on_mkdir(const char *path, mode_t mode) { return answer(mkdir(AT(path), mode)); }
static int on_rmdir(const char *path) { return answer(rmdir(AT(path))); }
static int on_unlink(const char *path) { return answer(unlink(AT(path))); }
static int on_chmod(const char *path, mode_t mode, Open file) { return answer(chmod(AT(path), mode)); }
static int on_chown(const char *path, uid_t user, gid_t group, Open file) { return answer(lchown(AT(path), user, group)); }
static int on_statfs(const char *path, struct statvfs *stats) { return answer(statvfs(".", stats)); }

static void *on_init(struct fuse_conn_info *connection, struct fuse_config *config) {
  // The kernel takes two spellings for two files, so it must remember neither.
  config->entry_timeout = config->attr_timeout = config->negative_timeout = 0;
  config->use_ino = config->hard_remove = 1;
  umask(0);
  if (chdir(getenv("ODD_DISK")) < 0) exit(1);
  puts("mounted");
  fflush(stdout);
  return NULL;
}

#define ON(name) .name = on_##name

int main(int count, char **words) {
  struct fuse_operations operations = {
      ON(init),  ON(getattr),  ON(readlink), ON(readdir), ON(rename), ON(create), ON(open),  ON(release), ON(read),  ON(write),
      ON(mkdir), ON(truncate), ON(utimens),  ON(symlink), ON(link),   ON(rmdir),  ON(unlink), ON(chmod),  ON(chown), ON(statfs),
  };
  return fuse_main(count, words, &operations, NULL);
}
