fuse = declare_dependency(
  dependencies: dependency('fuse3', version: '>= 3.12'),
  compile_args: '-DFUSE_USE_VERSION=312')

filesystem_sources = files('answer.c', 'by_caller.c', 'caller.c', 'client.c', 'covered.c',
  'directories.c', 'inodes.c', 'misses.c', 'mounts.c', 'operations.c', 'prefetch.c', 'process.c', 'programs.c',
  'readers.c', 'scripts.c', 'serve.c', 'split.c', 'tree.c', 'view.c', 'waits.c',
  'areas/build_id.c', 'areas/builds.c', 'areas/control.c', 'areas/dsym.c', 'areas/identities.c',
  'areas/mirror.c', 'areas/sources.c', 'areas/sysroot.c')

filesystem = declare_dependency(
  link_with: static_library('fs', filesystem_sources, dependencies: [resolver, fuse]),
  include_directories: include_directories('.'),
  dependencies: [resolver, fuse])
