#include "recording/manifest.h"

#include <jansson.h>

/* The JSON array of `format(item)` for each item of a vector. */
#define FORMAT_EACH(vector, format)                                                                \
    ({                                                                                             \
        json_t *array = json_array();                                                              \
        VECTOR_EACH(item, vector)                                                                  \
            json_array_append_new(array, format(item));                                            \
        array;                                                                                     \
    })

/* A file name may be any bytes, but a JSON string only UTF-8. */
static json_t *format_text(char *const *text)
{
    json_t *string = json_string(*text);
    if (string)
        return string;
    json_t *bytes = json_array();
    for (const char *at = *text; *at; at++)
        json_array_append_new(bytes, json_integer((uint8_t)*at));
    return bytes;
}

/* The functions that give NULL leave their key out. */
static json_t *format_id(const struct dbgfs_id *id)
{
    const struct dbgfs_id_text text = dbgfs_id_format(id);
    return id->size > 0 ? json_string(text.hex) : NULL;
}

static json_t *format_hex(uint64_t number, size_t size)
{
    const struct dbgfs_id id = dbgfs_id_from_number(number, size);
    return format_id(&id);
}

static json_t *format_u64(const uint64_t *number)
{
    return format_hex(*number, sizeof *number);
}

static json_t *format_index(size_t member)
{
    return member == NO_MEMBER ? NULL : json_integer((json_int_t)member);
}

static json_t *format_member(const struct member *member)
{
    json_t *roles = json_array();
    for (enum member_role role = 1; member_role_name(role); role <<= 1)
        if (member->roles & role)
            json_array_append_new(roles, json_string(member_role_name(role)));
    return json_pack("{so so so so* so* so* sI sI so}",                                        //
                     "name", format_text(&member->name),                                       //
                     "roles", roles,                                                           //
                     "path", format_text(&member->path),                                       //
                     "build_id", format_id(&member->build_id),                                 //
                     "dwo_ids",                                                                //
                     member->dwo_ids.count ? FORMAT_EACH(&member->dwo_ids, format_u64) : NULL, //
                     "crc", member->has_crc ? format_hex(member->crc, sizeof member->crc) : NULL,
                     "offset", (json_int_t)member->offset, //
                     "size", (json_int_t)member->size,     //
                     "checksums", FORMAT_EACH(&member->checksums, format_u64));
}

static json_t *format_module(const struct recorded_module *recorded)
{
    const struct core_module *module = &recorded->module;
    return json_pack("{ss so so so so* sb ss so*}",                     //
                     "kind", module_kind_name(module->kind),            //
                     "path", format_text(&module->path),                //
                     "names", FORMAT_EACH(&module->names, format_text), //
                     "address", format_u64(&module->address),           //
                     "build_id", format_id(&module->build_id),          //
                     "deleted", module->deleted,                        //
                     "match", module_match_name(recorded->match),       //
                     "member", format_index(recorded->member));
}

static json_t *format_target(const struct recorded_target *target)
{
    return json_pack("{so* so}", "core", format_index(target->core), "modules",
                     FORMAT_EACH(&target->modules, format_module));
}

static json_t *format_source(const struct recorded_source *source)
{
    return json_pack("{so so* sb}", "path", format_text(&source->path), "member",
                     format_index(source->member), "verified", source->verified);
}

static json_t *format_build(const struct recorded_build *build)
{
    return json_pack("{so* so* so}", "build_id", format_id(&build->build_id), "debuginfo",
                     format_index(build->debuginfo), "sources",
                     FORMAT_EACH(&build->sources, format_source));
}

static json_t *format_gap(const struct recorded_gap *gap)
{
    return json_pack("{ss* so so* so}", "role", member_role_name(gap->role), "path",
                     format_text(&gap->path), "id", format_id(&gap->id), "reason",
                     format_text(&gap->reason));
}

static int append_text(const char *text, size_t size, void *buffer)
{
    buffer_append(buffer, text, size);
    return 0;
}

void manifest_format(const struct manifest *manifest, struct buffer *json)
{
    json_auto_t *root =
        memory_check(json_pack("{si so so so so}", "version", MANIFEST_VERSION,           //
                               "members", FORMAT_EACH(&manifest->members, format_member), //
                               "targets", FORMAT_EACH(&manifest->targets, format_target), //
                               "builds", FORMAT_EACH(&manifest->builds, format_build),    //
                               "missing", FORMAT_EACH(&manifest->missing, format_gap)));
    json_dump_callback(root, append_text, json, JSON_INDENT(1));
    buffer_append(json, "\n", 1);
}
