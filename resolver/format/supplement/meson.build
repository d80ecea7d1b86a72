resolver_sources += files('link.c')
