resolver_sources += files(
  'abbrevs.c', 'byte_set.c', 'gdb_index.c', 'lines.c', 'link.c', 'macros.c', 'merge.c', 'reach.c',
  'units.c')
