/* A directory tree in memory, whose leaves say where their bytes are. */
#pragma once

#include "base/digest.h"
#include "base/text.h"

enum node_kind {
    NODE_DIRECTORY,
    NODE_FILE,     /* One in the sources, by `key`. */
    NODE_ORIGINAL, /* The same, to be served byte for byte. */
    NODE_SOURCE,   /* A source file that DWARF names; `index` is its last claim. */
    NODE_LINK,     /* To `target`, a path from the top. */
    NODE_ABSENT,   /* Nothing is there, and nothing can be added there. */
};

/* A zeroed node is an empty top directory. */
struct node {
    char *name;
    enum node_kind kind;
    struct digest key;
    char *target;
    size_t index;
    bool is_sealed; /* A directory that takes no more entries. */
    bool is_empty;  /* An original that the catalog has left out for that reason. */
    void *children; /* A tsearch tree. */
    size_t count;   /* Of all nodes below, if this is the top. */
};

void nodes_clear(struct node *top);
#define AUTO_NODES CLEANUP(nodes_clear)

/*
 * Adds a node, and each directory that `path` passes through, so that a path with ".." can be
 * walked as it is written. The first to take a place keeps it: NULL if the place is not free.
 */
struct node *nodes_add(struct node *top, const char *path, enum node_kind kind);
void nodes_add_file(struct node *top, const char *path, const struct digest *key);
void nodes_add_link(struct node *top, const char *path, const char *target);

/* Follows no link. NULL if there is nothing at `path`. */
struct node *nodes_find(const struct node *top, const char *path);

typedef void node_visitor(void *context, const struct node *node);
void nodes_each_child(const struct node *directory, node_visitor *visit, void *context);
