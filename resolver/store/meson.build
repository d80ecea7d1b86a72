resolver_sources += files('answers.c', 'blob.c', 'cache.c', 'catalog.c', 'catalog_list.c', 'catalog_write.c',
  'checked_pages.c', 'claims.c', 'database.c', 'file.c', 'labels.c', 'recent.c', 'seal.c')
