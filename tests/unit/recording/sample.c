#include "sample.h"

static void add_member(struct sample *sample, struct member member, const char *path,
                       const char *contents)
{
    const size_t index = sample->manifest.members.count;
    member.path = text_copy(path);
    VECTOR_PUSH(&sample->manifest.members, member);
    buffer_append(&sample->files[index].bytes, contents, strlen(contents));
    sample->contents[index] = memory_file_extent(&sample->files[index]);
}

static void add_members(struct sample *sample, struct dbgfs_id id)
{
    for (size_t i = 0; i < 4 * MEMBER_BLOCK_SIZE; i++) {
        const size_t block = i / MEMBER_BLOCK_SIZE;
        VECTOR_PUSH(&sample->files[SAMPLE_CORE].bytes, (uint8_t)(block < 3 ? i % 7 + block : 0));
    }
    add_member(sample, (struct member){.roles = ROLE_CORE}, "/var/crash/core.7", "the end");
    add_member(sample, (struct member){.roles = ROLE_EXECUTABLE, .build_id = id}, "/opt/app-1.0",
               "a program");
    add_member(sample,
               (struct member){
                   .roles = ROLE_DEBUGINFO, .build_id = id, .has_crc = true, .crc = 0xfedcba98},
               "app.debug", "a debug file");
    struct member dwo = {.roles = ROLE_DWO};
    VECTOR_PUSH(&dwo.dwo_ids, UINT64_C(0xfedcba9876543210));
    add_member(sample, dwo, "../../main.dwo", "a split unit");
    add_member(sample, (struct member){.roles = ROLE_SOURCE}, "/src/caf\xe9.c", "a source file");
    add_member(sample, (struct member){.roles = ROLE_RR_TRACE}, "app-0/tasks", "");
}

void sample_create(struct sample *sample)
{
    *sample = (struct sample){0};
    const struct dbgfs_id id = dbgfs_id_from_number(UINT64_C(0x0123456789abcdef), 8);
    add_members(sample, id);

    struct core_module program = {.kind = MODULE_PROGRAM,
                                  .path = text_copy("/opt/app-1.0"),
                                  .address = UINT64_C(0xffff000000400000),
                                  .build_id = id,
                                  .deleted = true};
    texts_add(&program.names, "/bin/app");
    struct recorded_target target = {.core = SAMPLE_CORE};
    VECTOR_PUSH(&target.modules, (struct recorded_module){program, MATCH_BUILD_ID, SAMPLE_PROGRAM});
    VECTOR_PUSH(&target.modules, (struct recorded_module){.module.path = text_copy("/lib/gone.so"),
                                                          .member = NO_MEMBER});
    VECTOR_PUSH(&sample->manifest.targets, target);

    struct recorded_build build = {.build_id = id, .debuginfo = SAMPLE_DEBUGINFO};
    VECTOR_PUSH(&build.sources,
                (struct recorded_source){text_copy("./caf\xe9.c"), SAMPLE_SOURCE, true});
    VECTOR_PUSH(&sample->manifest.builds, build);
    VECTOR_PUSH(&sample->manifest.missing,
                (struct recorded_gap){ROLE_EXECUTABLE, text_copy("/lib/gone.so"),
                                      dbgfs_id_from_number(0xabcd, 2), text_copy("not found")});
}

void sample_clear(struct sample *sample)
{
    manifest_clear(&sample->manifest);
    for (size_t i = 0; i < SAMPLE_MEMBERS; i++)
        memory_file_clear(&sample->files[i]);
}

struct extent sample_write(struct sample *sample, struct memory_file *file)
{
    AUTO_CLOSE int fd = fixture_create("sample.tar.zst");
    assert_ok(recording_write(&sample->manifest, sample->contents, fd, NULL));
    return memory_file_load(file, "sample.tar.zst");
}

struct dbgfs_error *sample_compare(const struct sample *sample, struct recording *recording,
                                   size_t index)
{
    const struct buffer *expected = &sample->files[index].bytes;
    const struct extent member = recording_member(recording, index);
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(extent_load(member, 0, member.size, &bytes));
    assert_int_equal(bytes.count, expected->count);
    assert_true(memcmp(bytes.items, expected->items, bytes.count) == 0);
    return NULL;
}
