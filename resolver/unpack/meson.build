resolver_sources += files('archive.c', 'budget.c', 'lane.c', 'piecework.c', 'recording.c', 'rpm_payload.c', 'single.c',
  'stream.c', 'universal.c', 'unpack.c', 'zip.c')
