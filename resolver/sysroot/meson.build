resolver_sources += files('image.c', 'kept.c', 'layers.c', 'modules.c', 'nodes.c', 'programs.c',
  'source_view.c', 'subject.c')
