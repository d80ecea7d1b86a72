tool_sources += files('subject.c')
