resolver_sources += files(
  'abbrevs.c', 'byte_set.c', 'gdb_index.c', 'join.c', 'languages.c', 'lines.c', 'link.c',
  'locations.c', 'macros.c', 'merge.c', 'reach.c', 'units.c')
