resolver_libraries += [dependency('expat'), dependency('libcurl', version: '>= 7.88')]
resolver_sources += files('absences.c', 'aws.c', 'aws_process.c', 'bucket.c', 'credentials.c', 'debuginfod.c',
  'exchange.c', 'health.c', 'http.c', 'intake.c', 'net.c', 'pump.c', 'race.c',
  'remote.c', 'remote_file.c', 's3_list.c', 's3_put.c', 'settings.c', 'url.c', 'xml.c')
