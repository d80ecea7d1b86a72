#include "net/credentials.h"

#include "net/settings.h"

#include <ctype.h>
#include <strings.h>

static const char SPACE[] = " \t\r\n";

/* The next word of a .netrc, in place, less its quotes. NULL at the end. */
static char *next_word(char **rest)
{
    char *read = *rest + strspn(*rest, SPACE);
    if (!*read)
        return NULL;
    char *word = read;
    char *write = read;
    const bool quoted = *read == '"';
    for (read += quoted; *read && (quoted ? *read != '"' : !strchr(SPACE, *read)); read++) {
        read += quoted && read[0] == '\\' && read[1];
        *write++ = *read;
    }
    *rest = read + (*read != '\0');
    *write = '\0';
    return word;
}

static void skip_comments(char **rest)
{
    while (*(*rest += strspn(*rest, SPACE)) == '#')
        *rest += strcspn(*rest, "\n");
}

/* A macro runs to the first empty line. */
static void skip_macro(char **rest)
{
    while (*(*rest += strcspn(*rest, "\n"))) {
        *rest += 1 + strspn(*rest + 1, "\r");
        if (**rest == '\n')
            return;
    }
}

struct netrc_entry {
    const char *machine; /* NULL for "default", which would go to every server and is not used. */
    const char *login;
    const char *password;
};

static bool entry_suits(const struct netrc_entry *entry, const struct url *url)
{
    return entry->machine && strcasecmp(entry->machine, url->host) == 0 && entry->password &&
           (!url->user || !entry->login || text_equal(url->user, entry->login));
}

static struct netrc_entry find_entry(char *rest, const struct url *url)
{
    struct netrc_entry entry = {0};
    for (;;) {
        skip_comments(&rest);
        const char *word = next_word(&rest);
        if (!word || strcasecmp(word, "machine") == 0 || strcasecmp(word, "default") == 0) {
            if (entry_suits(&entry, url))
                return entry;
            entry = (struct netrc_entry){0};
        }
        if (!word)
            return entry;
        if (strcasecmp(word, "machine") == 0)
            entry.machine = next_word(&rest);
        else if (strcasecmp(word, "login") == 0)
            entry.login = next_word(&rest);
        else if (strcasecmp(word, "password") == 0)
            entry.password = next_word(&rest);
        else if (strcasecmp(word, "account") == 0)
            next_word(&rest);
        else if (strcasecmp(word, "macdef") == 0)
            skip_macro(&rest);
    }
}

static struct dbgfs_error *find_login(const struct url *url, struct credentials *credentials)
{
    AUTO_FREE char *path = url->password ? NULL : settings_find("NETRC", ".netrc");
    AUTO_FREE char *netrc = NULL;
    struct netrc_entry entry = {0};
    if (path) {
        TRY(settings_load(path, &netrc));
        entry = find_entry(netrc, url);
    }
    if (url->user || url->password || entry.password) {
        credentials->user = text_copy(url->user ?: entry.login ?: "");
        credentials->password = text_copy(url->password ?: entry.password ?: "");
    }
    return NULL;
}

static struct dbgfs_error *check_header(const char *line)
{
    const size_t name = strcspn(line, ": \t");
    bool valid = name > 0 && line[name] == ':' && line[name + 1];
    for (const char *letter = line; *letter; letter++)
        valid &= *letter == '\t' || !iscntrl((unsigned char)*letter);
    return valid ? NULL : dbgfs_error_new(DBGFS_CORRUPT, "not of the form \"Name: value\"");
}

static bool heading_suits(const char *heading, const struct url *url)
{
    AUTO_URL struct url named = {0};
    if (strstr(heading, "://"))
        return !dbgfs_failed(url_parse(heading, &named)) && text_equal(named.origin, url->origin);
    AUTO_FREE char *with_port = text_format("%s:%s", url->host, url->port);
    return strcasecmp(heading, url->host) == 0 || strcasecmp(heading, with_port) == 0;
}

struct header_search {
    const struct url *url;
    struct texts *headers;
};

static struct dbgfs_error *take_host_header(void *context, const struct settings_line *line)
{
    const struct header_search *search = context;
    if (!line->section)
        return dbgfs_error_new(DBGFS_CORRUPT, "a header needs a [host] line above it");
    TRY(check_header(line->text));
    if (heading_suits(line->section, search->url))
        texts_add(search->headers, line->text);
    return NULL;
}

struct dbgfs_error *credentials_find(const struct url *url, struct credentials *credentials)
{
    TRY(find_login(url, credentials));
    const char *path = settings_variable("DBGFS_HEADERS_FILE");
    struct header_search search = {url, &credentials->headers};
    return path ? settings_read(path, take_host_header, &search) : NULL;
}

static struct dbgfs_error *take_common_header(void *context, const struct settings_line *line)
{
    struct texts *headers = context;
    TRY(check_header(line->text));
    VECTOR_EACH(header, headers)
        if (strncasecmp(*header, line->text, strcspn(line->text, ":") + 1) == 0)
            return NULL;
    texts_add(headers, line->text);
    return NULL;
}

struct dbgfs_error *credentials_add_debuginfod(struct credentials *credentials)
{
    const char *path = settings_variable("DEBUGINFOD_HEADERS_FILE");
    return path ? settings_read(path, take_common_header, &credentials->headers) : NULL;
}

void credentials_hash(const struct credentials *credentials, struct hasher *hasher)
{
    hasher_add_text(hasher, credentials->user ?: "");
    hasher_add_text(hasher, credentials->password ?: "");
    VECTOR_EACH(header, &credentials->headers)
        hasher_add_text(hasher, *header);
}

void credentials_clear(struct credentials *credentials)
{
    free(credentials->user);
    free(credentials->password);
    free(credentials->sigv4);
    texts_clear(&credentials->headers);
    *credentials = (struct credentials){0};
}
