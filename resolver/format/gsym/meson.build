resolver_sources += files('gsym.c', 'line.c', 'line_program.c', 'macho.c')
