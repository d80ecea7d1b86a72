#include "fixtures.h"

#include "format/elf_note.h"

static const char part_source[] = "int part(void (*then)(void)) { then(); return 1; }\n";

static const char app_source[] =
    "#include <pthread.h>\n"
    "#include <stdlib.h>\n"
    "#include <sys/mman.h>\n"
    "#include <unistd.h>\n"
    "int part(void (*then)(void));\n"
    "static pthread_barrier_t started;\n"
    "static __thread int own = 1;\n"
    "static char *sparse, *secret;\n"
    "static void *idle(void *unused) {\n"
    "    own = 77;\n"
    "    pthread_barrier_wait(&started);\n"
    "    for (;;) pause();\n"
    "}\n"
    "static void echo(void) {\n"
    "    sparse = mmap(0, 1 << 30, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);\n"
    "    sparse[1 << 29] = 42;\n"
    "    secret = mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
    "    madvise(secret, 4096, MADV_DONTDUMP);\n"
    "    for (int i = 0; i < 26; i++) secret[i] = 'z' - i;\n"
    "    for (char c; read(0, &c, 1) == 1;) write(1, &c, 1);\n"
    "}\n"
    "int main(int argc, char **argv) {\n"
    "    pthread_t thread;\n"
    "    pthread_barrier_init(&started, 0, 2);\n"
    "    pthread_create(&thread, 0, idle, 0);\n"
    "    pthread_barrier_wait(&started);\n"
    "    return !part(argc > 1 ? echo : abort);\n"
    "}\n";

void build_app(const char *directory, const char *compiler)
{
    fixture_write("part.c", part_source, strlen(part_source));
    fixture_write("app.c", app_source, strlen(app_source));
    shell("mkdir -p %s && cd %s && ln -sf libpart.so.1.0 libpart.so.1 && "
          "%s -g -shared -fPIC -Wl,-soname,libpart.so.1 -o libpart.so.1.0 ../part.c && "
          "%s -g -w -pthread -o app ../app.c libpart.so.1 '-Wl,-rpath,$ORIGIN'",
          directory, directory, compiler, compiler);
}

static struct dbgfs_error *read_memory(struct reader *reader, uint64_t offset, void *bytes,
                                       size_t size)
{
    struct memory_file *file = (struct memory_file *)reader;
    file->bytes_read += size;
    if (size > 0)
        memcpy(bytes, file->bytes.items + offset, size);
    return NULL;
}

struct extent memory_file_extent(struct memory_file *file)
{
    file->reader.read = read_memory;
    return (struct extent){.fd = -1, .size = file->bytes.count, .reader = &file->reader};
}

struct extent memory_file_load(struct memory_file *file, const char *path)
{
    assert_ok(file_load(path, &file->bytes));
    return memory_file_extent(file);
}

void memory_file_clear(struct memory_file *file)
{
    buffer_clear(&file->bytes);
}

void mutate(struct buffer *bytes, size_t offset, size_t size, uint64_t *seed)
{
    for (uint64_t count = 1 + seeded_random(seed) % 4; count > 0; count--)
        bytes->items[offset + seeded_random(seed) % size] ^=
            (uint8_t)(1 + seeded_random(seed) % UINT8_MAX);
}

void read_core(struct extent file, struct core *core)
{
    AUTO_ELF struct elf elf = {0};
    assert_ok(elf_open(file, &elf));
    assert_ok(core_read(&elf, core));
}

const struct core_module *module_named(const struct core *core, const char *suffix)
{
    size_t index = 0;
    size_t count = 0;
    for (size_t i = 0; i < core->modules.count; i++) {
        if (text_ends_with(core->modules.items[i].path, suffix)) {
            index = i;
            count++;
        }
    }
    if (count != 1)
        fail_msg("%zu modules are named %s", count, suffix);
    return &core->modules.items[index];
}

struct dbgfs_id build_id_of(int fd)
{
    struct extent file;
    AUTO_ELF struct elf elf = {0};
    struct dbgfs_id id;
    assert_ok(extent_of_file(fd, &file));
    assert_ok(elf_open(file, &elf));
    assert_ok(elf_build_id(&elf, &id));
    return id;
}
