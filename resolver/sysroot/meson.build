resolver_sources += files()
