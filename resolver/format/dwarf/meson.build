resolver_sources += files('abbrev.c', 'sections.c', 'unit.c')
