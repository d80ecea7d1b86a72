resolver_sources += files('core.c', 'dynamic.c', 'image.c', 'libraries.c', 'link_map.c',
  'linker_cache.c', 'pages.c', 'root.c')
