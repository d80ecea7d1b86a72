resolver_sources += files('extract.c', 'find.c', 'identify.c', 'list.c', 'locally.c', 'member.c',
  'pass.c', 'probe.c', 'quest.c', 'scan.c', 'search.c', 'spool.c', 'spread.c', 'survey.c')
