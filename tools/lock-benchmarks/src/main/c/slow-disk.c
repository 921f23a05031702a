/* Preloaded into the benchmark's servers. Each flush takes 5 ms more while the file that SLOW_DISK_WHILE names exists. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int flush(long call, int file) {
    const char *flag = getenv("SLOW_DISK_WHILE");
    if (flag && access(flag, F_OK) == 0) usleep(5000);
    return syscall(call, file);
}

int fsync(int file) { return flush(SYS_fsync, file); }

int fdatasync(int file) { return flush(SYS_fdatasync, file); }
