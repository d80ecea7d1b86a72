#include "sysroot/nodes.h"

#include "base/path.h"

#include <limits.h>
#include <search.h>

enum {
    MAX_NODES = 4000000
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct node *)a)->name, ((const struct node *)b)->name);
}

static void node_destroy(void *node)
{
    nodes_clear(node);
    free(node);
}

void nodes_clear(struct node *top)
{
    tdestroy(top->children, node_destroy);
    free(top->name);
    free(top->target);
    *top = (struct node){0};
}

static struct node *child_of(const struct node *directory, const char *name)
{
    struct node **found =
        tfind(&(struct node){.name = (char *)name}, &directory->children, by_name);
    return found ? *found : NULL;
}

static struct node *add_child(struct node *top, struct node *directory, const char *name,
                              enum node_kind kind)
{
    if (directory->kind != NODE_DIRECTORY || directory->is_sealed || top->count == MAX_NODES ||
        strlen(name) > NAME_MAX)
        return NULL;
    struct node *child = NEW(struct node);
    *child = (struct node){.name = text_copy(name), .kind = kind};
    memory_check(tsearch(child, &directory->children, by_name));
    top->count++;
    return child;
}

struct node *nodes_add(struct node *top, const char *path, enum node_kind kind)
{
    AUTO_TEXTS struct texts names = {0};
    AUTO_VECTOR VECTOR(struct node *) above = {0};
    if (strlen(path) < PATH_MAX)
        texts_split(&names, path, "/");
    struct node *here = top;
    for (size_t i = 0; here && i < names.count; i++) {
        const char *name = names.items[i];
        if (text_equal(name, "..")) {
            here = above.count > 0 ? above.items[--above.count] : top;
        } else if (!text_equal(name, ".")) {
            struct node *child = child_of(here, name);
            if (i + 1 == names.count)
                return child ? NULL : add_child(top, here, name, kind);
            VECTOR_PUSH(&above, here);
            here = child ? child : add_child(top, here, name, NODE_DIRECTORY);
        }
    }
    return NULL;
}

void nodes_add_file(struct node *top, const char *path, const struct digest *key)
{
    struct node *node = nodes_add(top, path, NODE_FILE);
    if (node)
        node->key = *key;
}

void nodes_add_link(struct node *top, const char *path, const char *target)
{
    struct node *node = nodes_add(top, path, NODE_LINK);
    if (node)
        node->target = path_confine(target);
}

struct node *nodes_find(const struct node *top, const char *path)
{
    AUTO_FREE char *confined = path_confine(path);
    struct node *here = (struct node *)top;
    for (const char *rest = confined; here && *rest;) {
        AUTO_FREE char *name = path_shift(&rest);
        here = child_of(here, name);
    }
    return here && here->kind != NODE_ABSENT ? here : NULL;
}

struct walk {
    node_visitor *visit;
    void *context;
};

static void visit_child(const void *place, VISIT order, void *context)
{
    const struct walk *walk = context;
    const struct node *node = *(const struct node *const *)place;
    if ((order == postorder || order == leaf) && node->kind != NODE_ABSENT)
        walk->visit(walk->context, node);
}

void nodes_each_child(const struct node *directory, node_visitor *visit, void *context)
{
    twalk_r(directory->children, visit_child, &(struct walk){visit, context});
}
