project('dbgfs', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'])

add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
  '-Wconversion', '-Wshadow', '-Wformat=2', '-Wmissing-prototypes', '-Wstrict-prototypes',
  '-Wvla', '-Wwrite-strings',
  language: 'c')

subdir('resolver')
subdir('fs')
subdir('packaging/static')
subdir('tools')
subdir('packaging')
install_subdir('docs', install_dir: get_option('datadir') / 'doc/dbgfs', strip_directory: true)
if get_option('tests')
  subdir('tests/unit')
  subdir('tests/fuzz')
endif
