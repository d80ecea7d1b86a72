resolver_sources += files('abbrev.c', 'line.c', 'line_program.c', 'sections.c', 'unit.c')
