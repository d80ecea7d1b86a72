unit_tests += {
  'supplement_clients': files('fixture.c', 'test_clients.c'),
  'supplement_link': files('test_link.c'),
  'supplement_merge': files('fixture.c', 'test_merge.c'),
}
