tool_sources += files('copier.c', 'names.c', 'plain_tree.c', 'subjects.c')
