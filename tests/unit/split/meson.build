foreach name : ['damage', 'dwo', 'dwp', 'skeleton']
  unit_tests += {'split_' + name: files('fixture.c', name + '_test.c')}
endforeach
