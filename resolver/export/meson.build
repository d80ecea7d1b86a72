resolver_sources += files('destination.c', 'disk.c', 'offer.c', 'source_walk.c',
  'store.c', 'tally.c', 'verdict.c')
