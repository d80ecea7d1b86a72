unit_tests += {'supplement_link': files('test_link.c')}
