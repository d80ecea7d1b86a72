tool_sources += files('build_tree.c', 'daemon.c', 'debugger.c', 'launch.c', 'namespace.c',
  'place.c', 'printers.c', 'reach.c', 'session.c', 'subjects.c', 'supervise.c')
