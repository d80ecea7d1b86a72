resolver_sources += files('builds.c', 'check.c', 'choose.c', 'disk.c', 'ends.c', 'filed.c', 'get.c',
  'list.c', 'names.c', 'rivals.c', 'source_files.c', 'source_policy.c', 'trees.c')
