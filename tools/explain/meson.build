tool_sources += files('advice.c', 'print.c', 'tally.c')
