resolver_sources += files('local.c', 'nearby.c', 'source.c', 'stores.c')
