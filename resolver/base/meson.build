resolver_sources += files('digest.c', 'error.c', 'file.c', 'id.c', 'memory.c', 'number_map.c',
  'output_file.c', 'parallel.c', 'path.c', 'printable.c', 'text.c', 'tree.c')
