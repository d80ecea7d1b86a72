resolver_sources += files('batch.c', 'closure.c', 'cores.c', 'debug_files.c', 'match.c', 'part.c',
  'sources.c')
