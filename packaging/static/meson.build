# What a static program has in place of the libraries that it cannot have. The linker prefers these
# objects to those in archives. Every build compiles them, so that the linters see them.
stand_ins = static_library('stand_ins', 'isal_on_zlib.c', 'no_network.c', 'no_nss.c', 'no_xar.c',
  dependencies: resolver)

linkage = []
if get_option('prefer_static')
  linkage = declare_dependency(link_whole: stand_ins, link_args: '-static',
    dependencies: dependency('zlib'))
endif
