/*
 * A file named like source code passes anywhere but among keys and the system's own files. Any
 * other file may be a source too, in a language not listed here or fed to a generator, so it
 * passes unless its place, name, mode or contents speak against it.
 */
#include "sourcecode/source_files.h"

#include "base/path.h"
#include "format/core/root.h"

#include <fnmatch.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    SNIFF_SIZE = 8192
};

/* These are patterns for fnmatch, with extensions, in which a star matches slashes too. */

static const char system_places[] = "/@(proc|sys|dev|etc|boot|run/secrets|run/credentials)/*";
/* Builds do run in these. */
static const char system_exceptions[] = "/@(proc/self/cwd|dev/shm)/*";
static const char key_places[] = "*/.@(ssh|gnupg|aws|azure|kube|docker|pki|password-store)/*";

static const char code_names[] =
    "*.@(c|h|cc|hh|cpp|hpp|cxx|hxx|c++|h++|cppm|ixx|tcc|ipp|tpp|txx|inc|inl|def|i|ii|m|mm|cu|cuh|"
    "s|asm|rs|go|zig|d|di|nim|odin|swift|f|for|f77|f90|f95|f03|f08|ads|adb|pas|pp|ml|mli|hs|hsc|jl|"
    "cr|v|sv|vala|kt|pyx|pxd|y|yy|l|ll|rl|re|gperf|td|proto|moc)";
/* Headers here have any name, such as <stop_token>. */
static const char header_places[] = "@(/usr/include|*/include/c++)/*";

static const char state_places[] = "/@(run|var/run|var/log|var/mail|var/spool|var/backups)/*";
static const char secret_names[] =
    "@(id_rsa*|id_dsa*|id_ecdsa*|id_ed25519*|*shadow|*passwd|*password?(s)|*credentials|"
    "*secret?(s)|*token|*kubeconfig|*.@(pem|key|p12|pfx|jks|gpg|asc|env|conf|cnf|cfg|ini|json|"
    "properties|tfstate|tfvars|log))";
/* Hidden directories in which compilers and package managers keep sources. */
static const char hidden_exceptions[] =
    "*/@(.cargo/registry|.cargo/git|.rustup|.cache/bazel|.conan/data|.conan2/p|.opam|.build|"
    "include)/*";

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool is_named_like_code(const char *path)
{
    return matches(code_names, path_base(path)) || matches(header_places, path);
}

/* NULL if nothing speaks against this path. */
static const char *judge_path(const char *named)
{
    AUTO_FREE char *confined = path_confine(named);
    AUTO_FREE char *path = path_join("/", confined);
    const bool is_absolute = *named == '/';
    if (is_absolute && matches(system_places, path) && !matches(system_exceptions, path))
        return "it is among the system's own files";
    if (matches(key_places, path))
        return "it is in a directory of keys";
    if (is_named_like_code(path))
        return NULL;
    if (is_absolute && matches(state_places, path))
        return "it is among the system's own files";
    if (matches(secret_names, path_base(path)))
        return "it is named like a key or a configuration file";
    if (*path_base(path) == '.' || (strstr(path, "/.") && !matches(hidden_exceptions, path)))
        return "it is hidden, and not named like source code";
    return NULL;
}

static bool starts_a_private_key(const char *text)
{
    for (const char *at = text; (at = strstr(at, "-----BEGIN ")); at++)
        if ((at == text || at[-1] == '\n') && memmem(at, strcspn(at, "\n"), "PRIVATE KEY", 11))
            return true;
    return false;
}

static struct dbgfs_error *judge_file(int fd, const char *real_path, const char **reason)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return dbgfs_error_errno("%s", real_path);
    char start[SNIFF_SIZE + 1] = {0};
    const ssize_t size = pread(fd, start, SNIFF_SIZE, 0);
    if (size < 0)
        return dbgfs_error_errno("%s", real_path);
    if (starts_a_private_key(start))
        *reason = "it holds a private key";
    else if (size != MIN(status.st_size, SNIFF_SIZE))
        *reason = "the kernel makes it up as it is read"; /* As in a /proc mounted elsewhere. */
    else if (!is_named_like_code(real_path) && strlen(start) < (size_t)size)
        *reason = "it is not text";
    else if (!is_named_like_code(real_path) && !(status.st_mode & S_IROTH))
        *reason = "it is private, and not named like source code";
    return NULL;
}

struct dbgfs_error *source_file_open(const char *root, const char *path, int *fd)
{
    AUTO_CLOSE int opened = -1;
    AUTO_FREE char *real_path = NULL;
    const char *reason = judge_path(path);
    if (!reason) {
        TRY(root_open(root, path, &opened, &real_path));
        reason = judge_path(real_path);
        if (!reason)
            TRY(judge_file(opened, real_path, &reason));
    }
    if (reason && real_path && !text_equal(path, real_path))
        return dbgfs_error_new(DBGFS_CORRUPT, "%s: leads to %s, which is not taken as a source: %s",
                               path, real_path, reason);
    if (reason)
        return dbgfs_error_new(DBGFS_CORRUPT, "%s: not taken as a source: %s", path, reason);
    *fd = file_take(&opened);
    return NULL;
}

struct dbgfs_error *source_member_check(const char *path, struct extent contents)
{
    char start[SNIFF_SIZE + 1] = {0};
    TRY(extent_read(contents, 0, start, MIN(contents.size, SNIFF_SIZE)));
    const char *reason = starts_a_private_key(start) ? "it holds a private key" : judge_path(path);
    return reason ? dbgfs_error_new(DBGFS_CORRUPT, "%s: not taken as a source: %s", path, reason)
                  : NULL;
}
