resolver_sources += files(
  'index.c', 'package.c', 'relocation.c', 'root.c', 'scan.c', 'skeleton.c', 'units.c', 'window.c')
