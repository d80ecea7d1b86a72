tool_sources += files('auto_load.c', 'build_tree.c', 'daemon.c', 'debugger.c', 'launch.c',
  'namespace.c', 'place.c', 'reach.c', 'session.c', 'subjects.c', 'supervise.c')
