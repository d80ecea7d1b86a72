#include "net/xml.h"

#include "base/text.h"

#include <expat.h>

struct parse {
    XML_Parser parser;
    xml_visitor *visit;
    void *context;
    struct buffer path; /* Each name with a slash after it. */
    struct buffer text;
    struct dbgfs_error *error;
};

static void on_start(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct parse *parse = context;
    buffer_append(&parse->path, name, strlen(name));
    buffer_append(&parse->path, "/", 1);
    parse->text.count = 0;
}

static void on_text(void *context, const char *text, int length)
{
    buffer_append(&((struct parse *)context)->text, text, (size_t)length);
}

static void on_end(void *context, const char *name)
{
    struct parse *parse = context;
    parse->path.items[parse->path.count - 1] = '\0';
    buffer_append(&parse->text, "", 1);
    if (!parse->error)
        parse->error =
            parse->visit(parse->context, (char *)parse->path.items, (char *)parse->text.items);
    parse->path.count -= strlen(name) + 1;
    parse->text.count = 0;
}

/* S3 sends none, and one could define entities that swell. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int internal)
{
    (void)name, (void)system, (void)public, (void)internal;
    XML_StopParser(((struct parse *)context)->parser, XML_FALSE);
}

struct dbgfs_error *xml_read(const void *bytes, size_t size, xml_visitor *visit, void *context)
{
    struct parse parse = {
        .parser = memory_check(XML_ParserCreate(NULL)), .visit = visit, .context = context};
    XML_SetUserData(parse.parser, &parse);
    XML_SetElementHandler(parse.parser, on_start, on_end);
    XML_SetCharacterDataHandler(parse.parser, on_text);
    XML_SetStartDoctypeDeclHandler(parse.parser, on_doctype);
    if (XML_Parse(parse.parser, bytes, (int)size, XML_TRUE) != XML_STATUS_OK && !parse.error)
        parse.error = dbgfs_error_new(DBGFS_SYSTEM, "the reply is not S3's XML: %s",
                                      XML_ErrorString(XML_GetErrorCode(parse.parser)));
    XML_ParserFree(parse.parser);
    buffer_clear(&parse.path);
    buffer_clear(&parse.text);
    return parse.error;
}

struct search {
    const char *path;
    char *found;
};

static struct dbgfs_error *take_first(void *context, const char *path, const char *text)
{
    struct search *search = context;
    if (!search->found && text_equal(path, search->path))
        search->found = text_copy(text);
    return NULL;
}

char *xml_find(const void *bytes, size_t size, const char *path)
{
    struct search search = {.path = path};
    /* What comes before a fault still counts: only the start of an error's body is kept. */
    dbgfs_error_free(xml_read(bytes, size, take_first, &search));
    return search.found;
}
