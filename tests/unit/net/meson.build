configure_file(output: 'scripts.h',
  configuration: {'NET_SCRIPTS': '"@0@"'.format(meson.current_source_dir())})

foreach name : ['bucket', 'credentials', 'debuginfod', 'elfutils', 'http', 'nginx', 'remote_file']
  unit_tests += {'net_' + name: files(name + '_test.c', 'servers.c')}
endforeach
unit_tests += {'s3': files('s3_test.c', 'servers.c')}
