#include "sysroot/layers.h"

#include "base/path.h"
#include "state.h"

#define WHITEOUT ".wh."
#define OPAQUE WHITEOUT WHITEOUT ".opq"

static void add_whiteout(struct node *top, const char *path)
{
    const bool is_opaque = text_equal(path_base(path), OPAQUE);
    AUTO_FREE char *directory = path_parent(path);
    AUTO_FREE char *hidden =
        path_join(directory, is_opaque ? "." : path_base(path) + strlen(WHITEOUT));
    /* A directory that a higher layer has made again keeps only what it has by now. */
    struct node *node = nodes_find(top, hidden);
    if (!node && is_opaque)
        node = nodes_add(top, directory, NODE_DIRECTORY);
    if (node)
        node->is_sealed = true;
    else
        nodes_add(top, hidden, NODE_ABSENT);
}

/* `own` has the layer's files alone: a hard link keeps its bytes, whatever covers its target. */
static void add_member(const struct node *own, const struct dbgfs_file *member, struct node *top)
{
    const struct node *linked =
        member->roles & DBGFS_HARD_LINK ? nodes_find(own, member->link) : NULL;
    if (linked && linked->kind == NODE_FILE)
        nodes_add_file(top, member->name, &linked->key);
    else if (member->roles & DBGFS_LINK)
        nodes_add_link(top, member->name, member->link);
    else if (member->roles & DBGFS_CONTAINER || !member->roles)
        nodes_add(top, member->name, NODE_ABSENT);
    else
        nodes_add_file(top, member->name, &member->key);
}

static bool is_whiteout(const struct dbgfs_file *member)
{
    return text_after(path_base(member->name), WHITEOUT);
}

struct dbgfs_error *layer_add_below(struct dbgfs_resolver *resolver, const struct dbgfs_file *layer,
                                    struct node *top)
{
    TRY(index_whole(resolver, layer));
    AUTO_FILES struct dbgfs_files members = {0};
    TRY(catalog_members(resolver->catalog, layer, &members));
    /* Of two members with one name, the later counts. */
    AUTO_NODES struct node own = {0};
    for (size_t i = members.count; i-- > 0;)
        if (!(members.items[i].roles & DBGFS_LINK))
            nodes_add_file(&own, members.items[i].name, &members.items[i].key);
    for (size_t i = members.count; i-- > 0;)
        if (!is_whiteout(&members.items[i]))
            add_member(&own, &members.items[i], top);
    VECTOR_EACH(member, &members)
        if (is_whiteout(member))
            add_whiteout(top, member->name);
    return NULL;
}

struct dbgfs_error *sysroot_of_archive(struct dbgfs_resolver *resolver,
                                       const struct sysroot_subject *subject,
                                       struct sysroot *sysroot)
{
    if (subject->number > 0 || !is_file_tree(resolver, &subject->file))
        return dbgfs_error_new(DBGFS_ABSENT, "not an archive");
    nodes_add(&sysroot->top, SYSROOT_OWN, NODE_ABSENT);
    return layer_add_below(resolver, &subject->file, &sysroot->top);
}
