data_paths = configuration_data()
data_paths.set_quoted('VERSION_1_RECORDING',
  meson.project_source_root() / 'tests/data/version-1.tar.zst')
data_paths_header = configure_file(output: 'data_paths.h', configuration: data_paths)

fixtures = files('fixtures.c')
sample = fixtures + files('sample.c')
unit_tests += {
  'core': fixtures + files('core_test.c'),
  'libraries': fixtures + files('libraries_test.c'),
  'recording_read': sample + files('recording_read_test.c') + [data_paths_header],
  'recording_write': sample + files('recording_write_test.c'),
  'snapshot': fixtures + files('snapshot_test.c'),
  'source_files': fixtures + files('source_files_test.c'),
}
