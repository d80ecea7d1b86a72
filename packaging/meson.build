bindir = get_option('prefix') / get_option('bindir')
datadir = get_option('datadir')

install_data('dbgfs-gdb', install_dir: bindir, install_mode: 'rwxr-xr-x')
install_data('vscode/launch.json', install_dir: datadir / 'doc/dbgfs/examples')

foreach manager : ['system', 'user']
  unit = configure_file(input: 'systemd' / manager + '.service.in', output: manager + '.service',
    configuration: {'bindir': bindir})
  install_data(unit, rename: 'dbgfs.service', install_dir: 'lib/systemd' / manager)
endforeach

# The rest is made from what the program prints for --help.
if not meson.can_run_host_binaries()
  subdir_done()
endif
generate = [find_program('python3'), '-B', files('generate/generate.py')]
modules = files('generate/syntax.py', 'generate/shells.py', 'generate/manual.py')

foreach shell, place : {
  'bash': 'bash-completion/completions/dbgfs',
  'zsh': 'zsh/site-functions/_dbgfs',
  'fish': 'fish/vendor_completions.d/dbgfs.fish',
}
  custom_target(command: [generate, shell, dbgfs], depend_files: modules,
    capture: true, output: import('fs').name(place),
    install: true, install_dir: datadir / import('fs').parent(place))
endforeach

manual = custom_target(command: [generate, 'manual', dbgfs], depend_files: modules,
  input: 'dbgfs.1.scd.in', feed: true, capture: true, output: 'dbgfs.1.scd')
custom_target(command: find_program('scdoc'), input: manual, feed: true, capture: true,
  output: 'dbgfs.1', install: true, install_dir: get_option('mandir') / 'man1')
install_symlink('dbgfs-gdb.1', pointing_to: 'dbgfs.1', install_dir: get_option('mandir') / 'man1')
