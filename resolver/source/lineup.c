#include "source/lineup.h"

#include "base/path.h"
#include "net/debuginfod.h"
#include "net/settings.h"
#include "source/site.h"

/* Where elfutils' client keeps its downloads, or NULL. */
static char *stock_cache(void)
{
    const char *chosen = settings_variable("DEBUGINFOD_CACHE_PATH");
    if (chosen)
        return text_copy(chosen);
    const char *home = settings_variable("HOME");
    const char *base = settings_variable("XDG_CACHE_HOME");
    AUTO_FREE char *old = home ? path_join(home, ".debuginfod_client_cache") : NULL;
    if (old && access(old, F_OK) == 0)
        return TAKE(old);
    if (base)
        return path_join(base, "debuginfod_client");
    return home ? path_join(home, ".cache/debuginfod_client") : NULL;
}

/* As in the stock client, a server needs no scheme. */
static void read_servers(struct texts *urls)
{
    debuginfod_parse_urls(settings_variable("DEBUGINFOD_URLS") ?: "", urls);
    VECTOR_EACH(url, urls) {
        if (!strstr(*url, "://") && **url != '/') {
            AUTO_FREE char *bare = *url;
            *url = text_format("http://%s", bare);
        }
    }
}

static struct dbgfs_error *add_given(struct dbgfs_resolver *resolver, const char *text)
{
    TRY(source_add(resolver, text, false));
    resolver->sources.items[resolver->sources.count - 1]->given = text;
    return NULL;
}

static struct dbgfs_error *add_site(struct dbgfs_resolver *resolver, const char *url, bool is_store)
{
    TRY(is_store ? source_add(resolver, url, true) : add_given(resolver, url));
    struct source *source = resolver->sources.items[resolver->sources.count - 1];
    struct site *site = site_of(source);
    struct site *first = site_for(resolver, site->remote);
    if (is_store)
        first->nature = NATURE_STORE;
    const bool is_private = resolver->options->public_only && remote_has_credentials(site->remote);
    if (is_private) {
        AUTO_FREE char *message = text_format(
            "%s: left out, since it has your credentials and other users can read the mount",
            source->name);
        resolver_report(resolver, message);
    }
    if (first != site || is_private)
        source_remove_last(resolver);
    return NULL;
}

/* A bad entry in the environment must not stop every command. */
static void forgive(struct dbgfs_resolver *resolver, struct dbgfs_error *error)
{
    if (error)
        resolver_report(resolver, dbgfs_error_wrap(error, "DEBUGINFOD_URLS")->message);
    dbgfs_error_free(error);
}

static struct dbgfs_error *add_local(struct dbgfs_resolver *resolver, const struct texts *servers)
{
    VECTOR_EACH(text, &resolver->options->sources)
        if (!remote_is_url(*text))
            TRY(add_given(resolver, *text));
    resolver->nearby = source_append(resolver, &nearby_source, true);
    TRY(nearby_source.start(resolver->nearby, ""));
    if (!resolver->options->named_only)
        TRY(source_add(resolver, DBGFS_SYSTEM_DIRECTORY, true));
    VECTOR_EACH(url, servers)
        if (!remote_is_url(*url))
            forgive(resolver, source_add(resolver, *url, true));
    AUTO_FREE char *cache = servers->count > 0 ? stock_cache() : NULL;
    return cache && access(cache, F_OK) == 0 ? source_add(resolver, cache, true) : NULL;
}

struct dbgfs_error *lineup_add_sources(struct dbgfs_resolver *resolver)
{
    AUTO_TEXTS struct texts servers = {0};
    if (!resolver->options->named_only)
        read_servers(&servers);
    TRY(add_local(resolver, &servers));
    VECTOR_EACH(text, &resolver->options->sources)
        if (remote_is_url(*text))
            TRY(add_site(resolver, *text, false));
    VECTOR_EACH(url, &servers)
        if (remote_is_url(*url))
            forgive(resolver, add_site(resolver, *url, true));
    return NULL;
}
