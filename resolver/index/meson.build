resolver_sources += files('extract.c', 'find.c', 'identify.c', 'list.c', 'member.c', 'quest.c',
  'scan.c', 'search.c', 'survey.c')
