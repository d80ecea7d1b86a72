cmocka = dependency('cmocka')
support = declare_dependency(
  link_with: static_library('support', 'support.c', dependencies: [resolver, cmocka]),
  include_directories: include_directories('.'),
  dependencies: [resolver, cmocka])

# Each directory adds to this: a test program's name, and its sources.
unit_tests = {}
foreach directory : ['core', 'net', 'recording', 'split', 'supplement', 'symbolize']
  subdir(directory)
endforeach

foreach name, sources : unit_tests
  test(name, executable('test_' + name, sources, dependencies: [support, filesystem]), timeout: 300,
    suite: name.startswith('s3') ? 'conda' : 'debian',
    protocol: 'tap', env: ['CMOCKA_MESSAGE_OUTPUT=TAP'])
endforeach
