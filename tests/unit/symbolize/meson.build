example_paths = configure_file(output: 'example_paths.h',
  configuration: {'TRACE_HOOK': '"@0@/examples/trace_hook.c"'.format(meson.project_source_root())})

unit_tests += {
  'gsym_convert': files('test_convert.c', 'fixture.c'),
  'gsym_damage': files('test_damage.c', 'fixture.c'),
  'gsym_formats': files('test_formats.c', 'fixture.c'),
  'symbolize_addresses': files('test_addresses.c', 'fixture.c'),
  'symbolize_log': files('test_log.c', 'fixture.c'),
  'symbolize_trace': files('test_trace.c', 'fixture.c') + [example_paths],
}
