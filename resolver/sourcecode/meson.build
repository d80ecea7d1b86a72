resolver_sources += files('check.c', 'filed.c', 'get.c', 'list.c', 'rivals.c', 'trees.c')
