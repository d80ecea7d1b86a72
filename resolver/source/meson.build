resolver_sources += files('archives_list.c', 'archives_open.c', 'downloads.c', 'lineup.c',
  'local.c', 'nearby.c', 'ranges.c', 'site.c', 'source.c', 'stores.c', 'transfers.c',
  'unit_owners.c')
