resolver_sources += files('builds.c', 'check.c', 'choose.c', 'disk.c', 'filed.c', 'get.c',
  'list.c', 'names.c', 'rivals.c', 'trees.c')
