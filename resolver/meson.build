# A static program needs only its headers: see packaging/static.
isal = dependency('libisal', static: false)

resolver_libraries = [
  dependency('jansson'),
  dependency('libarchive'),
  get_option('prefer_static') ? isal.partial_dependency(compile_args: true) : isal,
  dependency('liblz4'),
  dependency('liblzma', version: '>= 5.4'),
  dependency('libxxhash'),
  dependency('libzstd'),
  dependency('nettle'),
  dependency('sqlite3'),
  dependency('threads'),
  meson.get_compiler('c').find_library('bz2'),
]

resolver_sources = files('program.c', 'resolver.c')
foreach directory : ['base', 'closure', 'derive', 'export', 'format', 'index', 'net', 'recording',
  'source', 'sourcecode', 'store', 'symbolize', 'sysroot', 'unpack']
  subdir(directory)
endforeach

resolver_includes = include_directories('.', '../include')
resolver = declare_dependency(
  link_with: static_library('dbgfs', resolver_sources,
    include_directories: resolver_includes,
    dependencies: resolver_libraries),
  include_directories: resolver_includes,
  dependencies: resolver_libraries)
