tool_sources += files('contents.c', 'core_options.c', 'inputs.c', 'packing.c', 'summary.c')
