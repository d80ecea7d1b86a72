#include "net/aws.h"

#include "net/settings.h"

#include <strings.h>

struct profile_search {
    const char *name;
    struct aws_profile *profile;
    bool found;
    bool nested;    /* Indented lines now belong to a setting such as "s3 =". */
    bool delegated; /* Its keys come by a way that only AWS's own tools know. */
};

static void set_once(char **field, const char *value)
{
    if (!*field && value)
        *field = text_copy(value);
}

static bool names_profile(const char *section, const char *name)
{
    const char *rest = text_after(section, "profile ");
    return text_equal(rest ? rest + strspn(rest, " ") : section, name);
}

static struct dbgfs_error *take_setting(void *context, const struct settings_line *line)
{
    struct profile_search *search = context;
    if (!line->section || !names_profile(line->section, search->name) ||
        (search->nested && line->indented))
        return NULL;
    search->found = true;
    char *value = line->text;
    const char *name = settings_trim(strsep(&value, "=:"));
    if (!value)
        return dbgfs_error_new(DBGFS_CORRUPT, "not of the form \"name = value\"");
    value = settings_trim(value);
    search->nested = !*value;

    struct aws_profile *profile = search->profile;
    const struct {
        const char *name;
        char **field;
    } fields[] = {
        {"aws_access_key_id", &profile->keys.id},
        {"aws_secret_access_key", &profile->keys.secret},
        {"aws_session_token", &profile->keys.token},
        {"credential_process", &profile->process},
        {"region", &profile->region},
        {"endpoint_url", &profile->endpoint},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (*value && strcasecmp(name, fields[i].name) == 0)
            set_once(fields[i].field, value);
    search->delegated |= strcasecmp(name, "role_arn") == 0 || strncasecmp(name, "sso_", 4) == 0;
    return NULL;
}

static struct dbgfs_error *search_file(struct profile_search *search, const char *variable,
                                       const char *name)
{
    AUTO_FREE char *path = settings_find(variable, name);
    return path ? settings_read(path, take_setting, search) : NULL;
}

struct dbgfs_error *aws_profile_load(struct aws_profile *profile)
{
    set_once(&profile->region, settings_variable("AWS_REGION"));
    set_once(&profile->region, settings_variable("AWS_DEFAULT_REGION"));
    set_once(&profile->endpoint, settings_variable("AWS_ENDPOINT_URL_S3"));
    set_once(&profile->endpoint, settings_variable("AWS_ENDPOINT_URL"));

    const char *chosen = settings_variable("AWS_PROFILE");
    struct profile_search search = {.name = chosen ?: "default", .profile = profile};
    TRY(search_file(&search, "AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"));
    TRY(search_file(&search, "AWS_CONFIG_FILE", ".aws/config"));

    if (settings_variable("AWS_ACCESS_KEY_ID")) {
        aws_keys_clear(&profile->keys);
        set_once(&profile->keys.id, settings_variable("AWS_ACCESS_KEY_ID"));
        set_once(&profile->keys.secret, settings_variable("AWS_SECRET_ACCESS_KEY"));
        set_once(&profile->keys.token, settings_variable("AWS_SESSION_TOKEN"));
    } else if (chosen && !search.found) {
        return dbgfs_error_new(DBGFS_CORRUPT, "AWS_PROFILE: there is no profile \"%s\"", chosen);
    } else if (search.delegated && !profile->process && !profile->keys.id) {
        return dbgfs_error_new(DBGFS_CORRUPT,
                               "AWS profile \"%s\" uses SSO or a role; use a profile whose "
                               "credential_process runs \"aws configure export-credentials\"",
                               search.name);
    }
    if (!profile->keys.id)
        return NULL;
    free(TAKE(profile->process));
    return aws_keys_check(&profile->keys);
}

void aws_profile_clear(struct aws_profile *profile)
{
    aws_keys_clear(&profile->keys);
    free(profile->process);
    free(profile->region);
    free(profile->endpoint);
}

struct dbgfs_error *aws_keys_check(const struct aws_keys *keys)
{
    if (!keys->id || !keys->secret)
        return dbgfs_error_new(DBGFS_SYSTEM, "AWS keys need both an ID and a secret");
    const char *parts[] = {keys->id, keys->secret, keys->token ?: ""};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strpbrk(parts[i], "\r\n"))
            return dbgfs_error_new(DBGFS_SYSTEM, "an AWS key or token holds a line break");
    return NULL;
}

void aws_keys_clear(struct aws_keys *keys)
{
    free(keys->id);
    free(keys->secret);
    free(keys->token);
    *keys = (struct aws_keys){0};
}
