resolver_sources += files('archives_list.c', 'archives_open.c', 'downloads.c', 'lineup.c',
  'local.c', 'named_file.c', 'nearby.c', 'ranges.c', 'roots.c', 'site.c', 'source.c',
  'stores.c', 'transfers.c', 'unit_owners.c')
