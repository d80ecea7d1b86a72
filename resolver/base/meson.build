resolver_sources += files('digest.c', 'error.c', 'file.c', 'id.c', 'memory.c', 'parallel.c',
  'path.c', 'text.c')
