tool_sources += files('build_tree.c', 'daemon.c', 'debugger.c', 'launch.c', 'namespace.c',
  'place.c', 'supervise.c')
