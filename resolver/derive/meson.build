resolver_sources += files('derive.c', 'dwo.c', 'dwp.c', 'gsym.c', 'ready.c', 'section.c',
  'unit_list.c')
