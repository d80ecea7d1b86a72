foreach name : ['base', 'cache', 'codec', 'elf', 'resolver', 'tree', 'unpack']
  unit_tests += {name: files('test_' + name + '.c', 'sample.c')}
endforeach
