resolver_sources += files('kept.c')
