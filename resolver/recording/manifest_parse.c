#include "recording/manifest.h"

#include "base/path.h"

#include <jansson.h>

enum {
    MAX_VALUES = 3000000 /* Each takes far more memory parsed than as text. */
};

/* As with a cursor, a bad value yields a harmless one, and the parser is checked at the end. */
struct parser {
    struct manifest *manifest;
    const char *bad_key;  /* The first. */
    uint64_t members_end; /* In the tar file. */
};

/* A value, with the key to blame if it is bad. */
struct field {
    struct parser *parser;
    const char *key;
    const json_t *value;
};

static bool require(struct field field, bool condition)
{
    if (!condition && !field.parser->bad_key)
        field.parser->bad_key = field.key;
    return condition;
}

static struct field get(struct field object, const char *key)
{
    require(object, json_is_object(object.value));
    return (struct field){object.parser, key, json_object_get(object.value, key)};
}

/* An array that is left out is empty. */
static size_t length(struct field array)
{
    require(array, !array.value || json_is_array(array.value));
    return json_array_size(array.value);
}

static struct field at(struct field array, size_t index)
{
    return (struct field){array.parser, array.key, json_array_get(array.value, index)};
}

/* Adds `parse(item)` to a vector for each item of an array. */
#define PARSE_EACH(vector, array, parse)                                                           \
    for (size_t index = 0; index < length(array); index++)                                         \
    VECTOR_PUSH(vector, parse(at(array, index)))

static uint64_t parse_below(struct field field, uint64_t limit)
{
    const uint64_t number = (uint64_t)json_integer_value(field.value);
    return require(field, json_is_integer(field.value) && number < limit) ? number : 0;
}

static const char *parse_word(struct field field)
{
    return require(field, json_is_string(field.value)) ? json_string_value(field.value) : "";
}

static bool parse_flag(struct field field)
{
    require(field, !field.value || json_is_boolean(field.value));
    return json_is_true(field.value);
}

static char *parse_text(struct field field)
{
    if (!json_is_array(field.value))
        return text_copy(parse_word(field));
    char *text = memory_zeroed(length(field) + 1, 1);
    for (size_t i = 0; i < length(field); i++) {
        text[i] = (char)parse_below(at(field, i), UINT8_MAX + 1);
        require(field, text[i] != '\0');
    }
    return text;
}

static struct dbgfs_id parse_id(struct field field)
{
    if (!field.value)
        return (struct dbgfs_id){0};
    const char *hex = parse_word(field);
    const struct dbgfs_id id = dbgfs_id_parse(hex, strlen(hex));
    require(field, id.size > 0);
    return id;
}

static uint64_t parse_hex(struct field field, size_t size)
{
    const struct dbgfs_id id = parse_id(field);
    require(field, id.size == size);
    struct cursor in = cursor_over(id.bytes, size, ORDER_BIG);
    return cursor_number(&in, size);
}

static uint64_t parse_u64(struct field field)
{
    return parse_hex(field, sizeof(uint64_t));
}

static size_t parse_index(struct field field)
{
    return parse_below(field, field.parser->manifest->members.count);
}

static size_t parse_optional_index(struct field field)
{
    return field.value ? parse_index(field) : NO_MEMBER;
}

/* 0 for a role that a later release added. */
static enum member_role parse_role(struct field field)
{
    for (enum member_role role = 1; member_role_name(role); role <<= 1)
        if (text_equal(member_role_name(role), parse_word(field)))
            return role;
    return 0;
}

static enum module_kind parse_kind(struct field field)
{
    enum module_kind kind = 0;
    while (module_kind_name(kind) && !text_equal(module_kind_name(kind), parse_word(field)))
        kind++;
    return require(field, module_kind_name(kind)) ? kind : MODULE_LIBRARY;
}

static enum module_match parse_match(struct field field)
{
    enum module_match match = 0;
    while (module_match_name(match) && !text_equal(module_match_name(match), parse_word(field)))
        match++;
    return require(field, module_match_name(match)) ? match : MATCH_NONE;
}

static struct member parse_member(struct field object)
{
    const struct field crc = get(object, "crc");
    struct member member = {
        .name = parse_text(get(object, "name")),
        .path = parse_text(get(object, "path")),
        .build_id = parse_id(get(object, "build_id")),
        .has_crc = crc.value != NULL,
        .crc = crc.value ? (uint32_t)parse_hex(crc, sizeof member.crc) : 0,
        .offset = parse_below(get(object, "offset"), UINT64_C(1) << 60),
        .size = parse_below(get(object, "size"), MAX_FILE_SIZE + 1),
    };
    const struct field roles = get(object, "roles");
    for (size_t i = 0; i < length(roles); i++)
        member.roles |= parse_role(at(roles, i));
    PARSE_EACH(&member.dwo_ids, get(object, "dwo_ids"), parse_u64);
    PARSE_EACH(&member.checksums, get(object, "checksums"), parse_u64);

    AUTO_FREE char *confined = path_confine(member.name);
    require(get(object, "name"), *confined && text_equal(confined, member.name));
    require(get(object, "checksums"), member.checksums.count == member_block_count(&member));
    require(get(object, "offset"), member.offset >= object.parser->members_end);
    object.parser->members_end = member.offset + member.size;
    return member;
}

static struct recorded_module parse_module(struct field object)
{
    struct core_module module = {
        .kind = parse_kind(get(object, "kind")),
        .path = parse_text(get(object, "path")),
        .address = parse_u64(get(object, "address")),
        .build_id = parse_id(get(object, "build_id")),
        .deleted = parse_flag(get(object, "deleted")),
    };
    PARSE_EACH(&module.names, get(object, "names"), parse_text);
    return (struct recorded_module){module, parse_match(get(object, "match")),
                                    parse_optional_index(get(object, "member"))};
}

static struct recorded_target parse_target(struct field object)
{
    struct recorded_target target = {.core = parse_optional_index(get(object, "core"))};
    PARSE_EACH(&target.modules, get(object, "modules"), parse_module);
    return target;
}

static struct recorded_source parse_source(struct field object)
{
    return (struct recorded_source){
        .path = parse_text(get(object, "path")),
        .member = parse_index(get(object, "member")),
        .verified = parse_flag(get(object, "verified")),
    };
}

static struct recorded_build parse_build(struct field object)
{
    struct recorded_build build = {
        .build_id = parse_id(get(object, "build_id")),
        .debuginfo = parse_optional_index(get(object, "debuginfo")),
    };
    PARSE_EACH(&build.sources, get(object, "sources"), parse_source);
    return build;
}

static void parse_gaps(struct field array)
{
    for (size_t i = 0; i < length(array); i++) {
        const struct field object = at(array, i);
        const enum member_role role = parse_role(get(object, "role"));
        if (role)
            VECTOR_PUSH(&array.parser->manifest->missing,
                        (struct recorded_gap){role, parse_text(get(object, "path")),
                                              parse_id(get(object, "id")),
                                              parse_text(get(object, "reason"))});
    }
}

static size_t count_values(const struct buffer *json)
{
    size_t count = 0;
    VECTOR_EACH(byte, json)
        count += *byte == ',' || *byte == '[' || *byte == '{';
    return count;
}

struct dbgfs_error *manifest_parse(const struct buffer *json, struct manifest *manifest)
{
    if (count_values(json) > MAX_VALUES)
        return dbgfs_error_new(DBGFS_LIMIT, "the manifest holds more than %d values", MAX_VALUES);
    json_error_t syntax;
    json_auto_t *value =
        json_loadb((const char *)json->items, json->count, JSON_REJECT_DUPLICATES, &syntax);
    if (!value)
        return dbgfs_error_new(DBGFS_CORRUPT, "the manifest is not JSON: line %d: %s", syntax.line,
                               syntax.text);

    struct parser parser = {.manifest = manifest};
    const struct field root = {&parser, "version", value};
    const json_int_t version = json_integer_value(get(root, "version").value);
    if (version > MANIFEST_VERSION)
        return dbgfs_error_new(DBGFS_CORRUPT,
                               "the recording has format version %" JSON_INTEGER_FORMAT
                               ", and this dbgfs reads up to version %d; upgrade dbgfs",
                               version, MANIFEST_VERSION);
    require(root, version > 0);
    PARSE_EACH(&manifest->members, get(root, "members"), parse_member);
    PARSE_EACH(&manifest->targets, get(root, "targets"), parse_target);
    PARSE_EACH(&manifest->builds, get(root, "builds"), parse_build);
    parse_gaps(get(root, "missing"));
    if (parser.bad_key)
        return dbgfs_error_new(DBGFS_CORRUPT, "the manifest has a bad \"%s\"", parser.bad_key);
    return NULL;
}
