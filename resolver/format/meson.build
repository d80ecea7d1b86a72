resolver_sources += files('codec.c', 'elf.c', 'elf_note.c', 'elf_write.c')

foreach format : ['core', 'dwarf', 'gsym', 'split', 'supplement']
  subdir(format)
endforeach
