resolver_sources += files('closure.c', 'part.c')
