resolver_libraries += [
  dependency('dl'),
  dependency('expat'),
  # Only its headers: see libcurl.h.
  dependency('libcurl', version: '>= 7.88').partial_dependency(compile_args: true, includes: true),
]
resolver_sources += files('absences.c', 'aws.c', 'aws_process.c', 'bucket.c', 'credentials.c', 'debuginfod.c',
  'exchange.c', 'health.c', 'http.c', 'intake.c', 'libcurl.c', 'net.c', 'pump.c', 'race.c',
  'remote.c', 'remote_file.c', 's3_list.c', 's3_put.c', 'settings.c', 'url.c', 'xml.c')
