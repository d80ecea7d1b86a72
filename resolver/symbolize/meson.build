resolver_libraries += meson.get_compiler('c').find_library('iberty',
  has_headers: 'libiberty/demangle.h')

resolver_sources += files(
  'addresses.c',
  'call_stacks.c',
  'input.c',
  'log.c',
  'names.c',
  'profile.c',
  'program.c',
  'stream.c',
  'symbolizer.c',
  'trace.c',
  'trace_names.c',
)
