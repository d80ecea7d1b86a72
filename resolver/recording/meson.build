resolver_sources += files('frame_output.c', 'frame_table.c', 'manifest.c', 'manifest_format.c',
  'manifest_parse.c', 'process.c', 'recording_read.c', 'recording_write.c', 'rr_trace.c',
  'seekable.c', 'snapshot.c', 'snapshot_notes.c', 'tar.c')
