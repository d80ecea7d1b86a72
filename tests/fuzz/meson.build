# Every build compiles the targets. Only scripts/fuzz links them, which takes clang's libFuzzer.
fuzz_targets = {
  'container': [],
  'convert': [],
  'elf': [],
  'merge': [],
  'source': [],
  'split': [],
  'symbolize': [],
  'text': ['-Wl,--wrap=bucket_key,--wrap=bucket_send'],
}

fuzz_driver = static_library('fuzz_driver', 'fuzz.c', dependencies: resolver)
foreach name, link_arguments : fuzz_targets
  executable('fuzz_' + name,
    link_whole: [fuzz_driver, static_library('fuzz_' + name, name + '.c', dependencies: filesystem)],
    link_args: ['-fsanitize=fuzzer'] + link_arguments,
    dependencies: filesystem,
    build_by_default: false)
endforeach

test('findings', executable('test_findings', 'test_findings.c', 'crafted.c', dependencies: support),
  suite: 'debian', protocol: 'tap', env: ['CMOCKA_MESSAGE_OUTPUT=TAP'])
