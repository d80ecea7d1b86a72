#include "servers.h"

#include "base/parallel.h"
#include "base/path.h"
#include "net/scripts.h"

static struct {
    struct net *net;
    VECTOR(struct remote *) remotes;
    VECTOR(struct test_server *) servers;
} current;

int network_enter(void **state)
{
    AUTO_FREE char *path = text_copy(getenv("PATH") ?: "");
    AUTO_FREE char *temporary = text_copy(getenv("TMPDIR") ?: "/tmp");
    AUTO_FREE char *output = text_copy(getenv("CMOCKA_MESSAGE_OUTPUT") ?: "STDOUT");
    if (scratch_enter(state) != 0)
        return -1;
    return clearenv() || setenv("PATH", path, 1) || setenv("TMPDIR", temporary, 1) ||
           setenv("HOME", *state, 1) || setenv("CMOCKA_MESSAGE_OUTPUT", output, 1);
}

int network_leave(void **state)
{
    VECTOR_EACH(remote, &current.remotes)
        remote_close(*remote);
    if (current.net)
        net_destroy(current.net);
    VECTOR_EACH(item, &current.servers) {
        pclose((*item)->input);
        free((*item)->name);
        free((*item)->url);
        free(*item);
    }
    free(current.remotes.items);
    free(current.servers.items);
    memset(&current, 0, sizeof current);
    return scratch_leave(state);
}

static struct test_server *start(const char *name, const char *script)
{
    shell("mkdir -p %s && mkfifo %s.url", name, name);
    AUTO_FREE char *pipe = text_format("%s.url", name);
    AUTO_FREE char *command = text_format("exec python3 -I '" NET_SCRIPTS "'/%s >%s", script, pipe);
    struct test_server *server = NEW(struct test_server);
    server->name = text_copy(name);
    server->input = memory_check(popen(command, "we"));
    VECTOR_PUSH(&current.servers, server);
    FILE *output = memory_check(fopen(pipe, "re"));
    const int fields = fscanf(output, "%ms", &server->url);
    fclose(output);
    assert_int_equal(fields, 1);
    return server;
}

const struct test_server *faulty_start(const char *name, const char *rules)
{
    shell("touch %s.log", name);
    AUTO_FREE char *script = text_format("faulty_server.py %s %s.rules %s.log", name, name, name);
    const struct test_server *server = start(name, script);
    faulty_set_rules(server, "%s", rules);
    return server;
}

void faulty_set_rules(const struct test_server *server, const char *format, ...)
{
    AUTO_FREE char *rules = TEXT_FORMAT_ARGUMENTS(format);
    AUTO_FREE char *path = text_format("%s.rules", server->name);
    text_file(path, "%s", rules);
}

size_t faulty_count(const struct test_server *server, const char *text)
{
    AUTO_FREE char *path = text_format("%s.log", server->name);
    AUTO_BUFFER struct buffer log = {0};
    assert_ok(file_load(path, &log));
    AUTO_TEXTS struct texts lines = {0};
    texts_split(&lines, (const char *)log.items, "\n");
    size_t count = 0;
    VECTOR_EACH(line, &lines)
        count += strstr(*line, text) != NULL;
    return count;
}

const struct test_server *real_start(const char *name, const char *kind)
{
    AUTO_FREE char *script = text_format("real_server.py %s %s %s.state", kind, name, name);
    return start(name, script);
}

struct net *test_net(void)
{
    if (!current.net)
        current.net = net_create();
    return current.net;
}

struct remote *test_remote(const char *format, ...)
{
    AUTO_FREE char *url = TEXT_FORMAT_ARGUMENTS(format);
    struct remote *remote = NULL;
    assert_ok(remote_open(test_net(), url, &remote));
    VECTOR_PUSH(&current.remotes, remote);
    return remote;
}

static void write_below(const char *path, const void *bytes, size_t size)
{
    AUTO_FREE char *parent = path_parent(path);
    shell("mkdir -p './%s'", parent);
    fixture_write(path, bytes, size);
}

void random_file(const char *path, size_t size)
{
    AUTO_FREE uint8_t *bytes = memory_allocate(size);
    uint64_t seed = size;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)seeded_random(&seed);
    write_below(path, bytes, size);
}

void text_file(const char *path, const char *format, ...)
{
    AUTO_FREE char *text = TEXT_FORMAT_ARGUMENTS(format);
    write_below(path, text, strlen(text));
}

struct dbgfs_error *download(struct remote *remote, const char *path)
{
    AUTO_CLOSE int fd = fixture_create("got");
    struct remote_info info;
    return remote_download(remote, path, fd, NULL, &info);
}

void assert_got(const char *path)
{
    shell("cmp got '%s'", path);
}

void assert_reads_as(struct extent remote, const char *path, uint64_t offset, size_t size)
{
    const struct extent local = fixture_open(path);
    AUTO_CLOSE int fd = local.fd;
    assert_int_equal(remote.size, local.size);
    AUTO_BUFFER struct buffer expected = {0};
    AUTO_BUFFER struct buffer got = {0};
    assert_ok(extent_load((struct extent){.fd = fd, .size = local.size}, offset, size, &expected));
    assert_ok(extent_load(remote, offset, size, &got));
    assert_true(memcmp(got.items, expected.items, size) == 0);
}

static void *interrupt(void *context)
{
    usleep(300 * 1000);
    ((struct interruption *)context)->flag = true;
    return NULL;
}

void interrupt_soon(struct interruption *interruption)
{
    *interruption = (struct interruption){.watch.cancel = &interruption->flag};
    assert_ok(thread_start(&interruption->thread, interrupt, interruption));
}
