tool_sources = files('invocation.c', 'main.c', 'mounted.c', 'output.c')
foreach command : ['cache', 'dwp', 'explain', 'export', 'ls', 'mount', 'pack', 'prefetch', 'replay',
  'run', 'status', 'symbolize', 'trace', 'unmount']
  tool_sources += files('commands' / command + '.c')
endforeach
foreach directory : ['explain', 'export', 'launch', 'pack', 'symbolize']
  subdir(directory)
endforeach

dbgfs = executable('dbgfs', tool_sources,
  c_args: '-DDBGFS_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [filesystem, linkage],
  install: true)
